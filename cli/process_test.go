//go:build unix

package cli

import (
	"bufio"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

const beCommand = "GORGOSEQ_TEST_BE_COMMAND"

// TestMain lets the test binary stand in for the command, so that it can be sent signals.
func TestMain(m *testing.M) {
	if os.Getenv(beCommand) != "" {
		Main()
	}
	os.Exit(m.Run())
}

// process prepares the command, to run after some shell code.
func process(t *testing.T, setup, command string) *exec.Cmd {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "sh", append([]string{"-c", setup + `exec "$@"`, "sh", self}, strings.Fields(command)...)...)
	cmd.Env = append(os.Environ(), beCommand+"=1")
	return cmd
}

// signalAfter sends a signal some time after the command has reported an epoch.
func signalAfter(t *testing.T, command string, delay time.Duration, signal os.Signal) (status int, messages string) {
	cmd := process(t, "", command)
	pipe, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	reader := bufio.NewReader(pipe)
	for line := ""; err == nil && !strings.HasPrefix(line, "epoch"); {
		line, err = reader.ReadString('\n')
	}
	time.Sleep(delay)
	_ = cmd.Process.Signal(signal) // it may have finished
	rest, _ := io.ReadAll(reader)
	_ = cmd.Wait() // the status tells
	return cmd.ProcessState.ExitCode(), string(rest)
}

func TestKilledRunsResumeToTheBytesOfAnUnbrokenOne(t *testing.T) {
	inFolder(t)
	const command = trainTiny + "--epochs 30 --batch-size 2 --average 0.9 --resume "
	succeed(t, command+"--model unbroken", "")
	random := rand.New(rand.NewPCG(1, 1))
	for range 6 {
		signalAfter(t, command+"--checkpoint-every 1ms", time.Duration(random.Int64N(int64(10*time.Millisecond))), os.Kill)
	}
	if succeed(t, command, ""); read(t, "new") != read(t, "unbroken") {
		t.Error("the models differ")
	}
}

func TestAnInterruptKeepsTheModelAndSaysHowToGoOn(t *testing.T) {
	inFolder(t)
	status, messages := signalAfter(t, trainTiny+"--epochs 1000000", 0, os.Interrupt)
	if wantParts(t, messages, "interrupted", "--resume"); status != exitInterrupted {
		t.Errorf("the exit status is %d", status)
	}
	succeed(t, "translate --model new", "ab\n")
}

func TestAFullDiskKeepsTheLastCheckpoint(t *testing.T) {
	inFolder(t)
	const command = trainTiny + "--resume --units 32 --layers 1 "
	succeed(t, command, "")
	model, checkpoint := read(t, "new"), read(t, "new.checkpoint")
	// A block has 512 or 1,024 bytes. Either way the model fits, and the checkpoint does not.
	if len(model) > 160*512*9/10 || len(checkpoint) < 160*1024 {
		t.Fatalf("the model has %d bytes and the checkpoint %d", len(model), len(checkpoint))
	}
	messages, err := process(t, "ulimit -f 160; ", command+"--epochs 2").CombinedOutput()
	if wantParts(t, string(messages), "new.checkpoint", "file too large"); err == nil || read(t, "new.checkpoint") != checkpoint {
		t.Errorf("the run gave %v, or the checkpoint changed", err)
	}
	wantParts(t, succeed(t, command+"--epochs 2", "").messages, "resumed after update 1")
}

func TestAnInterruptEndsTheWaitForAnIdlePipe(t *testing.T) {
	inFolder(t)
	if err := syscall.Mkfifo("pipe", 0o666); err != nil {
		t.Skip(err)
	}
	cmd := process(t, "", "train --preset g2p --train pipe --dev pairs.tsv --model new")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	pipe, err := os.OpenFile("pipe", os.O_WRONLY, 0) // returns once the command has opened its end
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = pipe.Close() }()
	_ = cmd.Process.Signal(os.Interrupt)
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != exitInterrupted {
		t.Errorf("the command ended with %v", cmd.ProcessState)
	}
}

func TestAKilledRunLeavesNoLockInTheWay(t *testing.T) {
	inFolder(t)
	signalAfter(t, trainTiny+"--epochs 1000000", 0, os.Kill)
	succeed(t, trainTiny+"--force", "")
	if locks, _ := filepath.Glob("*.lock"); len(locks) > 0 {
		t.Errorf("%q is left", locks)
	}
}
