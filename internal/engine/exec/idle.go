package exec

import "weak"

// Idle holds large values between uses. The pointers are weak, so that the collector can free an unused one.
// A sync.Pool would keep one for each core.
type Idle[T any] chan weak.Pointer[T]

// Take returns a value that is idle, or else a new one.
func (idle Idle[T]) Take() *T {
	for {
		select {
		case pointer := <-idle:
			if value := pointer.Value(); value != nil {
				return value
			}
		default:
			return new(T)
		}
	}
}

// Put offers a value to a later Take, if there is room.
func (idle Idle[T]) Put(value *T) {
	select {
	case idle <- weak.Make(value):
	default:
	}
}
