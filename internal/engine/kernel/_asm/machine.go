package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

type (
	// vector is a virtual register or a constant, of 32-bit lanes.
	vector = operand.Op
	// mask is the result of a comparison.
	mask = operand.Op
	// scalar is a virtual 64-bit register.
	scalar  = reg.Register
	address = operand.Mem
)

// word is the size of a lane in bytes.
const word = 4

// binaryOp is an operation on the lanes of two vectors.
type binaryOp int

const (
	add binaryOp = iota
	sub
	mul
	div
	larger  // keeps a NaN in the second operand, and perhaps not one in the first
	smaller // likewise
	and
	or
	xor
	addInt
	subInt
	mulInt
	largerInt // signed
	zipLow    // these four interleave the lanes, or pairs of lanes, within each group of four
	zipHigh
	zipLowPairs
	zipHighPairs
)

type unaryOp int

const (
	sqrt unaryOp = iota
	toFloat
	toInt // to nearest, ties to even
	truncate
)

// comparison is a test on the lanes of two vectors. Those of floats are false for NaN.
type comparison int

const (
	less comparison = iota
	lessEqual
	same
	lessInt // signed
	sameInt
)

type shiftOp int

const (
	left shiftOp = iota
	right
	rightSigned
)

type condition int

const (
	below condition = iota // signed
	atLeast
	equal
)

// tail selects the first lanes of a vector: at least one, and not all. A nil tail selects all.
type tail struct {
	count scalar
	mask  mask
}

// traits are the facts about a machine that shape a routine.
type traits struct {
	name             string
	lanes, registers int
	rowsPerPointer   int // how many rows one register can address, given the stride in another
	chains           int // how many exponentials are worked on at once; zero is one

	byteRows      int  // the height of an int8 tile
	byteGroup     int  // the words, and the registers, that hold four quantised activations
	byteSpare     int  // the registers that an int8 multiplication needs besides its operands
	unsignedBytes bool // whether int8 weights are stored plus 128
}

// machine is an instruction set. The routines are described once, in its terms.
type machine interface {
	traits() traits
	context() *build.Context
	enter()
	leave()
	// flushDenormals makes them count as zero until restore, if they are slow on this machine.
	flushDenormals() (restore func())

	integer(n int) scalar
	loadInt(from address) scalar
	storeInt(s scalar, to address)
	copyInt(s scalar) scalar
	increase(s, by scalar)
	increaseBy(s scalar, n int)
	multiply(s, by scalar)
	toBytes(words scalar)
	branch(s scalar, c condition, n int, label string)
	prefetch(at address, level int)
	// claim is a prefetch for writing: it also takes the line away from the other cores that hold it.
	claim(at address)

	splat(bits uint32) vector
	laneNumbers() vector
	// variable returns a register that starts with the value of v, and can be assigned to.
	variable(v vector) vector
	assign(dst, v vector)
	tail(count scalar) *tail
	// load gives zero in the lanes that part leaves out, and does not touch their memory.
	load(from address, part *tail) vector
	store(v vector, to address, part *tail)
	broadcast(from address) vector
	storeLane(v vector, to address)
	storeQuad(v vector, quad int, to address)
	// loadBools and storeBools move one byte for each lane, which holds the integer 0 or 1.
	loadBools(from address) vector
	storeBools(v vector, to address)
	// loadInts and storeInts move one 64-bit integer for each lane, as its two halves.
	loadInts(from address) (low, high vector)
	storeInts(low, high vector, to address)

	binary(op binaryOp, a, b vector) vector
	unary(op unaryOp, v vector) vector
	shift(op shiftOp, v vector, bits int) vector
	// mulAdd is a*b + c, rounded once.
	mulAdd(a, b, c vector) vector
	// accumulate adds a*b to the variable sum, rounding once.
	accumulate(sum, a, b vector)
	// factor loads one number for accumulateFactor, which is accumulate with that number in every lane.
	factor(from address) vector
	accumulateFactor(sum, factor, b vector)
	// exchange moves lane i+distance to lane i, for every i below distance.
	exchange(v vector, distance int) vector

	compare(test comparison, a, b vector) mask
	choose(m mask, yes, no vector) vector
	// maskBits is zero if no lane is set, and firstLane turns it into the number of the lowest that is.
	maskBits(m mask) scalar
	firstLane(bits scalar) scalar

	// storeBytes narrows the lanes to int8 and stores them in groups of byteGroup words.
	storeBytes(v vector, to address)
	// byteProducts returns the two steps of an int8 product: one loads a group of activations, and
	// the other adds their products with the four weights in each lane to sum.
	byteProducts() (load func(from address) []vector, accumulate func(sum vector, group []vector, weights vector))
	// byteExcess is how much too large that makes the product of an activation with any weight.
	byteExcess(activations vector) vector
}

// routine is a function being written.
type routine struct {
	machine
	lanes  int
	labels int
}

func resolve(c gotypes.Component) address {
	basic, err := c.Resolve()
	if err != nil {
		panic(err)
	}
	return basic.Addr
}

func (r *routine) pointer(slice string) scalar {
	return r.loadInt(resolve(r.context().Param(slice).Base()))
}
func (r *routine) length(slice string) scalar {
	return r.loadInt(resolve(r.context().Param(slice).Len()))
}
func (r *routine) intParam(name string) scalar { return r.loadInt(resolve(r.context().Param(name))) }
func (r *routine) param(name string) vector    { return r.broadcast(resolve(r.context().Param(name))) }
func (r *routine) result() address             { return resolve(r.context().ReturnIndex(0)) }

// stride loads a parameter that counts elements, as bytes.
func (r *routine) stride(name string) scalar {
	s := r.intParam(name)
	r.toBytes(s)
	return s
}

func (r *routine) number(x float64) vector { return r.splat(math.Float32bits(float32(x))) }

func (r *routine) newLabel(purpose string) string {
	r.labels++
	return fmt.Sprint(purpose, r.labels)
}

// while runs body, and takes step from n, for as long as n is at least step.
func (r *routine) while(n scalar, step int, body func()) {
	loop, done := r.newLabel("loop"), r.newLabel("done")
	r.branch(n, below, step, done)
	r.context().Label(loop)
	body()
	r.increaseBy(n, -step)
	r.branch(n, atLeast, step, loop)
	r.context().Label(done)
}

// interleave emits n bodies of equal length, which have no branches and do not depend on each other.
// Their instructions take turns, in groups of chains, because a processor does not look far enough
// ahead to overlap long bodies by itself.
func (r *routine) interleave(n int, body func(i int)) {
	file, err := r.context().Result()
	if err != nil {
		panic(err)
	}
	code := &file.Functions()[len(file.Functions())-1].Nodes
	for first, chains := 0, max(min(r.traits().chains, n), 1); first < n; first += chains {
		start := len(*code)
		for i := range chains {
			body(first + i)
		}
		inOrder := slices.Clone((*code)[start:])
		for i, length := 0, len(inOrder)/chains; i < len(inOrder); i++ {
			(*code)[start+i] = inOrder[i%chains*length+i/chains]
		}
	}
}

// unlessZero runs body if s is not zero.
func (r *routine) unlessZero(s scalar, body func()) {
	skip := r.newLabel("skip")
	r.branch(s, equal, 0, skip)
	body()
	r.context().Label(skip)
}

func at(pointer scalar, offset int) address { return address{Base: pointer, Disp: offset} }

// cursor addresses several rows that lie a stride apart, with as few registers as the machine allows.
type cursor struct {
	r        *routine
	pointers []scalar
	stride   scalar
}

// cursor takes over the register first.
func (r *routine) cursor(first, stride scalar, rows int) cursor {
	c := cursor{r, []scalar{first}, stride}
	group := r.traits().rowsPerPointer
	for row := group; row < rows; row += group {
		next := r.copyInt(c.pointers[len(c.pointers)-1])
		for range group {
			r.increase(next, stride)
		}
		c.pointers = append(c.pointers, next)
	}
	return c
}

func (c cursor) at(row, offset int) address {
	group := c.r.traits().rowsPerPointer
	a := at(c.pointers[row/group], offset)
	if row%group > 0 {
		a = a.Idx(c.stride, uint8(row%group))
	}
	return a
}

func (c cursor) advance(by scalar) {
	for _, p := range c.pointers {
		c.r.increase(p, by)
	}
}

func (c cursor) advanceBy(bytes int) {
	for _, p := range c.pointers {
		c.r.increaseBy(p, bytes)
	}
}
