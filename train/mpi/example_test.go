package mpi_test

import (
	"fmt"
	"log"

	"github.com/gorgoseq/gorgoseq/train"
	"github.com/gorgoseq/gorgoseq/train/mpi"
)

// This prints the same alone and under mpirun. To train, set train.FitOptions.Group to the group.
func ExampleRun() {
	err := mpi.Run(func(group *train.Group) error {
		squares, err := train.Distribute(group, 5, func(indices []int) ([]int, error) {
			var squares []int
			for _, i := range indices {
				squares = append(squares, i*i)
			}
			return squares, nil
		})
		if err == nil && group.Rank() == 0 {
			fmt.Println(squares)
		}
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: [0 1 4 9 16]
}
