// Command is gorgoseq with one more architecture:
//
//	go run ./examples/architecture/command train --preset chars --architecture convgru --train pairs.tsv --model m.safetensors
package main

import (
	"github.com/gorgoseq/gorgoseq/cli"
	_ "github.com/gorgoseq/gorgoseq/examples/architecture/convgru"
)

func main() { cli.Main() }
