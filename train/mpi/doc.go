// Package mpi lets the processes that mpirun or srun started train one model together.
//
// Put the whole of a training program inside [Run], and hand the group to [train.Fit].
// Built with -tags mpi, which needs cgo and Open MPI, the processes then share out every update.
// Built without it, the same program is pure Go and trains alone.
//
// Every process runs the same code on the same data. Print and write files only where
// [train.Group.Rank] is 0, and share out dev scoring with [train.Distribute].
// docs/cluster.md says how to build and launch.
package mpi
