package mgu_test

import (
	"encoding/json"
	"testing"

	"github.com/gorgoseq/gorgoseq/examples/customcell/mgu"
	"github.com/gorgoseq/gorgoseq/rnn"
	"github.com/gorgoseq/gorgoseq/rnn/rnntest"
)

func TestCell(t *testing.T) {
	if err := rnntest.Check(mgu.Cell{Units: 4}, rnntest.Options{}); err != nil {
		t.Fatal(err)
	}
}

func TestCellNestsAndIsSaved(t *testing.T) {
	cell := rnn.Stack{rnn.NewGrid(2, mgu.Cell{Units: 4}), rnn.Residual{Cell: mgu.Cell{Units: 4}}}
	data, err := json.Marshal(rnn.Spec{Cell: cell})
	if err != nil {
		t.Fatal(err)
	}
	var loaded rnn.Spec
	if err := json.Unmarshal(data, &loaded); err != nil {
		t.Fatal(err)
	}
	if err := rnntest.Check(loaded.Cell, rnntest.Options{}); err != nil {
		t.Fatal(err)
	}
}
