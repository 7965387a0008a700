// Command _asm writes the assembly of the kernel package into the parent directory.
//
// Each routine is described once, in terms of the machine interface. avo allocates the registers for
// every machine, and checks and prints the x86 instructions.
package main

import (
	"log"
)

func main() {
	for _, t := range []target{newAVX2(), newAVX512()} {
		f := &file{target: t}
		f.table(t.traits().name+"Routines", "routines[float32]", t.traits().name, func() {
			elementwise(f)
			reductions(f)
			layouts(f)
			tiles(f, "tile", tileNeeds{rows: tileRows, factor: 1}, floatArithmetic)
		})
		f.table(t.traits().name+"Int8Routines", "int8Routines", t.traits().name, func() { int8Routines(f) })
		if err := f.save(); err != nil {
			log.Fatal(err)
		}
	}
}
