//go:build !mpi

package mpi

import (
	"github.com/gorgoseq/gorgoseq/train"
	"github.com/pkg/errors"
)

func join(variable string, count int, _ func(*train.Group) error) error {
	return errors.Errorf("%[1]s says that this is one of %[2]d ranks, but it was built without MPI: "+
		"build with -tags mpi, or start one process and unset %[1]s", variable, count)
}
