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
	if count := launcherCount(); count > 1 {
		return join(count, body)
	}
	return body(nil)
}

// launcherCount is the number of processes that Open MPI, MPICH and its relatives, or srun
// says it started. SLURM_NTASKS would not do: a batch script has it too, and is only one process.
func launcherCount() int {
	for _, name := range []string{"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"} {
		if count, err := strconv.Atoi(os.Getenv(name)); err == nil {
			return count
		}
	}
	return 1
}
