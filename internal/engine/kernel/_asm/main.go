// Command _asm writes the assembly of the kernel package into the parent directory.
//
// Each routine is described once, in terms of the machine interface. avo allocates the registers for
// every machine, and checks and prints the x86 instructions.
package main

import "log"

func main() {
	write(newAVX2(), floatRoutines, int8Routines)
	write(newAVX512(), floatRoutines, int8Routines)
	write(newVNNI("vnni"), int8Routines)
	write(newAVXVNNI(), int8Routines)
	write(newBF16(), pairRoutines)
	matrices := newAMX()
	write(matrices, matrices.routines)
	write(newNEON("neon", false), floatRoutines, int8Routines)
	write(newNEON("sdot", true), int8Routines)
	write(newI8MM(), int8Routines)
	write(newBFMMLA(), pairRoutines)
}

func write(t target, tables ...func(*file)) {
	f := &file{target: t}
	for _, table := range tables {
		table(f)
	}
	if err := f.save(); err != nil {
		log.Fatal(err)
	}
}

func floatRoutines(f *file) {
	f.table("Routines", "routines[float32]", func() {
		elementwise(f)
		selections(f)
		reductions(f)
		lines(f)
		layouts(f)
		attention(f)
		tiles(f, "tile", tileNeeds{rows: tileRows, factor: 1}, floatArithmetic)
	})
}
