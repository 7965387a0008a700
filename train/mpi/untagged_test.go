//go:build !mpi

package mpi

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/gorgoseq/gorgoseq/train"
)

func TestOneOfSeveralRanksIsRefused(t *testing.T) {
	for _, c := range []struct {
		variable, count string
		runs            bool
	}{
		{"OMPI_COMM_WORLD_SIZE", "2", false},
		{"PMI_SIZE", "2", false},
		{"SLURM_STEP_NUM_TASKS", "2", false},
		{"OMPI_COMM_WORLD_SIZE", "1", true},
		{"SLURM_NTASKS", "2", true},
	} {
		t.Run(c.variable+"="+c.count, func(t *testing.T) {
			t.Setenv(c.variable, c.count)
			t.Setenv("SLURM_PTY_PORT", "")
			ran := false
			err := Run(func(group *train.Group) error {
				ran = group.Size() == 1
				return nil
			})
			refused := err != nil && strings.Contains(err.Error(), "-tags mpi") && strings.Contains(err.Error(), c.variable)
			if ran != c.runs || refused == c.runs {
				t.Errorf("ran: %v, with the error %v", ran, err)
			}
		})
	}
}

func TestACommandTypedInASlurmShellIsAlone(t *testing.T) {
	t.Setenv("SLURM_STEP_NUM_TASKS", "4")
	t.Setenv("SLURM_PTY_PORT", "40405")
	t.Setenv("SLURM_TASK_PID", strconv.Itoa(os.Getppid()))
	for name, c := range map[string]struct {
		variable, value string
		alone           bool
	}{
		"typed":                   {"SLURM_PROCID", "0", true},
		"started by srun":         {"SLURM_TASK_PID", strconv.Itoa(os.Getpid()), false},
		"started by mpirun":       {"OMPI_COMM_WORLD_SIZE", "2", false},
		"in a step that has PMIx": {"PMIX_RANK", "0", hasTerminal()},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv(c.variable, c.value)
			if err := Run(func(*train.Group) error { return nil }); (err == nil) != c.alone {
				t.Errorf("Run gave %v", err)
			}
		})
	}
}
