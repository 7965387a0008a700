package torch

import (
	"bufio"
	"encoding/binary"
	"io"
	"slices"
	"strings"

	"github.com/pkg/errors"
)

// A pickle is a program for a stack machine, which Python's pickletools.py documents. This machine
// has the instructions that torch.save uses for a state dict. Its values are nil, bool, int, string
// and the types below.
type (
	tuple  []any
	list   struct{ items []any }
	dict   map[string]any
	global string // the name of a class or a function, such as "torch.FloatStorage"
	long   string // the little-endian bytes of an integer that is too large for an int
)

// maxPickle bounds the length of a pickle, and so its memory. A tensor takes about 200 bytes.
const maxPickle = 16 << 20

type unpickler struct {
	input *bufio.Reader
	// call gives the result of a function, and persistent the object that the pickle knows only by an id.
	call       func(function global, arguments tuple) (any, error)
	persistent func(id any) (any, error)

	stack []any
	marks []int // heights of the stack
	memo  map[int]any
	err   error // the first failure, after which every read gives zeros
}

// load runs the input's next pickle and returns its result.
func (u *unpickler) load() (any, error) {
	u.stack, u.marks, u.memo = nil, nil, map[int]any{}
	for u.err == nil {
		opcode := byte(u.number(1))
		if opcode == '.' { // STOP
			result := u.pop()
			return result, u.err
		}
		u.execute(opcode)
	}
	return nil, u.err
}

func (u *unpickler) execute(opcode byte) {
	switch opcode {
	case 0x80: // PROTO
		u.bytes(1)
	case 0x95: // FRAME
		u.bytes(8)
	case '(': // MARK
		u.marks = append(u.marks, len(u.stack))

	case 'N': // NONE
		u.push(nil)
	case 0x88, 0x89: // NEWTRUE, NEWFALSE
		u.push(opcode == 0x88)
	case 'K': // BININT1
		u.push(u.number(1))
	case 'M': // BININT2
		u.push(u.number(2))
	case 'J': // BININT
		u.push(int(int32(u.number(4))))
	case 0x8a: // LONG1
		u.push(integer(u.bytes(u.number(1))))
	case 0x8c: // SHORT_BINUNICODE
		u.push(string(u.bytes(u.number(1))))
	case 'X': // BINUNICODE
		u.push(string(u.bytes(u.number(4))))

	case ')': // EMPTY_TUPLE
		u.push(tuple{})
	case 0x85, 0x86, 0x87: // TUPLE1 to TUPLE3
		u.push(u.take(int(opcode - 0x84)))
	case 't': // TUPLE
		u.push(u.takeMarked())
	case ']': // EMPTY_LIST
		u.push(&list{})
	case 'a': // APPEND
		u.extend(u.take(1))
	case 'e': // APPENDS
		u.extend(u.takeMarked())
	case '}': // EMPTY_DICT
		u.push(dict{})
	case 's': // SETITEM
		u.update(u.take(2))
	case 'u': // SETITEMS
		u.update(u.takeMarked())

	case 'q': // BINPUT
		u.memo[u.number(1)] = u.top()
	case 'r': // LONG_BINPUT
		u.memo[u.number(4)] = u.top()
	case 0x94: // MEMOIZE
		u.memo[len(u.memo)] = u.top()
	case 'h': // BINGET
		u.push(u.memo[u.number(1)])
	case 'j': // LONG_BINGET
		u.push(u.memo[u.number(4)])

	case 'c': // GLOBAL
		u.push(global(u.line() + "." + u.line()))
	case 0x93: // STACK_GLOBAL
		name, module := as[string](u, u.pop()), as[string](u, u.pop())
		u.push(global(module[:min(len(module), maxName)] + "." + name[:min(len(name), maxName)]))
	case 'R': // REDUCE
		arguments, function := as[tuple](u, u.pop()), as[global](u, u.pop())
		u.pushResult(u.call(function, arguments))
	case 'Q': // BINPERSID
		u.pushResult(u.persistent(u.pop()))
	case 'b': // BUILD sets attributes. A state dict has only one, the versions of its modules.
		u.pop()
	default:
		u.fail(errors.Errorf("damaged, or more than a state dict: its pickle has the instruction %#02x", opcode))
	}
}

// maxName bounds the parts of a global, which a pickle could otherwise copy again and again.
const maxName = 100

var errDamaged = errors.New("damaged file: its pickle makes no sense")

func (u *unpickler) fail(err error) {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("truncated or damaged file: its pickle does not end")
	}
	if u.err == nil {
		u.err = err
	}
}

// bytes is valid until the next read. No name is longer than the input's buffer, so a damaged
// length allocates nothing.
func (u *unpickler) bytes(n int) []byte {
	if n < 0 || n > u.input.Size() {
		u.fail(errDamaged)
		return nil
	}
	b, err := u.input.Peek(n)
	u.fail(err)
	_, _ = u.input.Discard(len(b)) // they are in the buffer
	return b
}

// number reads an unsigned integer of up to 4 bytes.
func (u *unpickler) number(size int) int {
	var b [4]byte
	copy(b[:], u.bytes(size))
	return int(binary.LittleEndian.Uint32(b[:]))
}

func (u *unpickler) line() string {
	line, err := u.input.ReadString('\n')
	u.fail(err)
	return strings.TrimSuffix(line, "\n")
}

// integer reads little-endian two's complement.
func integer(b []byte) any {
	if len(b) == 0 || len(b) > 8 {
		return long(b)
	}
	n := int(int8(b[len(b)-1]))
	for _, digit := range slices.Backward(b[:len(b)-1]) {
		n = n<<8 | int(digit)
	}
	return n
}

func as[T any](u *unpickler, value any) T {
	typed, ok := value.(T)
	if !ok {
		u.fail(errDamaged)
	}
	return typed
}

func (u *unpickler) push(value any) { u.stack = append(u.stack, value) }

func (u *unpickler) pushResult(value any, err error) {
	u.push(value)
	u.fail(err)
}

func (u *unpickler) pop() any { return u.take(1)[0] }

func (u *unpickler) top() any {
	value := u.pop()
	u.push(value)
	return value
}

// take removes the n values that were pushed last, and returns them in the order of pushing.
func (u *unpickler) take(n int) tuple {
	values := make(tuple, n)
	if n > len(u.stack) {
		u.fail(errDamaged)
		return values
	}
	copy(values, u.stack[len(u.stack)-n:])
	u.stack = u.stack[:len(u.stack)-n]
	return values
}

// takeMarked removes the last mark and the values above it.
func (u *unpickler) takeMarked() tuple {
	last := len(u.marks) - 1
	if last < 0 || u.marks[last] > len(u.stack) {
		u.fail(errDamaged)
		return nil
	}
	values := u.take(len(u.stack) - u.marks[last])
	u.marks = u.marks[:last]
	return values
}

func (u *unpickler) extend(items tuple) {
	if l := as[*list](u, u.top()); l != nil {
		l.items = append(l.items, items...)
	}
}

// update sets entries of the dict on top of the stack, given as key, value, key, value...
func (u *unpickler) update(entries tuple) {
	d := as[dict](u, u.top())
	for i := 1; i < len(entries) && d != nil; i += 2 {
		d[as[string](u, entries[i-1])] = entries[i]
	}
}
