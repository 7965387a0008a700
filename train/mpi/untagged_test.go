//go:build !mpi

package mpi

import (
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
			ran := false
			err := Run(func(group *train.Group) error {
				ran = group.Size() == 1
				return nil
			})
			if refused := err != nil && strings.Contains(err.Error(), "-tags mpi"); ran != c.runs || refused == c.runs {
				t.Errorf("ran: %v, with the error %v", ran, err)
			}
		})
	}
}
