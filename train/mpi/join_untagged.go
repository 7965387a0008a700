//go:build !mpi

package mpi

import (
	"github.com/gorgoseq/gorgoseq/train"
	"github.com/pkg/errors"
)

func join(count int, _ func(*train.Group) error) error {
	return errors.Errorf("started as one of %d ranks, but built without MPI: build with -tags mpi, or start one process", count)
}
