package mpi

import (
	"os"
	"strconv"

	"github.com/gorgoseq/gorgoseq/train"
	"github.com/pkg/errors"
)

// Run joins the other processes, calls body, and waits for them all to finish. Call it once.
//
// An error in any process ends every other's next use of the group. Run returns that error on
// rank 0 alone, so that a program reports it once; the launcher then fails the whole job.
//
// A process that no launcher started is given a nil group, which works. Without the build tag,
// Run refuses to be one of several.
func Run(body func(group *train.Group) error) error {
	if body == nil {
		return errors.New("mpi.Run needs a function to run")
	}
	if variable, count := launcherCount(); count > 1 {
		return join(variable, count, body)
	}
	return body(nil)
}

// launcherCount is the number of processes that Open MPI, MPICH and its relatives, or srun says it
// started, and the variable that says so. SLURM_NTASKS would not do: a batch script has it too,
// and is only one process.
func launcherCount() (variable string, count int) {
	variables := []string{"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}
	if !inSlurmShell() {
		variables = append(variables, "SLURM_STEP_NUM_TASKS")
	}
	for _, variable := range variables {
		if count, err := strconv.Atoi(os.Getenv(variable)); err == nil {
			return variable, count
		}
	}
	return "", 1
}

// inSlurmShell reports whether the process was started from the shell of "srun --pty bash". It then
// inherits the shell's number of tasks, and is alone all the same.
func inSlurmShell() bool {
	startedBySrun := os.Getenv("SLURM_TASK_PID") == strconv.Itoa(os.Getpid())
	if startedBySrun || os.Getenv("SLURM_PTY_PORT") == "" {
		return false
	}
	// A further srun, typed in that shell, may start ranks through a script. They inherit
	// SLURM_PTY_PORT too, but not the terminal.
	return os.Getenv("PMIX_RANK") == "" || hasTerminal()
}

func hasTerminal() bool {
	terminal, err := os.Open("/dev/tty")
	if err == nil {
		_ = terminal.Close()
	}
	return err == nil
}
