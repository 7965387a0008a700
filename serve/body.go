package serve

import (
	"container/list"
	"io"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/pkg/errors"
)

// smallBody is the memory that any request may have for its body. Only the number of connections bounds it.
const smallBody = 8 << 10

// bytesPerTimeout is how much of a body must arrive within each [Limits].ClientTimeout.
const bytesPerTimeout = 1 << 20

// readBody returns the body. Its buffer grows as the bytes arrive, whatever length the client has announced.
func (x *exchange) readBody() ([]byte, error) {
	announced := x.r.ContentLength
	if announced > int64(x.budget.largest) {
		return nil, x.budget.tooLarge()
	}
	// Refusing before the body is read keeps an overloaded server's time for the requests that it accepts.
	if x.admission.isFull(announced <= smallBody) {
		return nil, errBusy
	}
	most := x.budget.largest + 1 // one byte more shows where the body ends
	if announced > 0 {
		most = int(announced) + 1
	}
	body, err := x.readUpTo(most)
	switch {
	case !x.budget.finish(&x.upload) || errors.Is(err, errBusy):
		err = errBusy
	case len(body) > x.budget.largest:
		err = x.budget.tooLarge()
	case errors.Is(err, os.ErrDeadlineExceeded):
		err = refuse(http.StatusRequestTimeout, "the body did not arrive within %v for each MiB", x.limits.ClientTimeout)
	case err == nil:
		x.beginParsing()
		return body, nil
	}
	x.w.Header().Set("Connection", "close") // so that net/http does not wait for the rest
	return nil, err
}

func (x *exchange) readUpTo(most int) ([]byte, error) {
	body := make([]byte, 0, min(most, smallBody))
	for due := bytesPerTimeout; len(body) < most; {
		if len(body) >= due {
			due += bytesPerTimeout
			x.budget.allowTime(&x.upload, x.limits.ClientTimeout)
		}
		if len(body) == cap(body) {
			size := min(2*len(body), most)
			if !x.budget.take(&x.upload, size-len(body), x.w) {
				return nil, errBusy
			}
			body = append(make([]byte, 0, size), body...)
		}
		n, err := x.r.Body.Read(body[len(body):cap(body)])
		if body = body[:len(body)+n]; err == io.EOF {
			break
		} else if err != nil {
			return nil, errors.Wrap(err, "reading the body")
		}
	}
	return body, nil
}

// beginParsing has a large body wait for its turn. Decoding may briefly take many times a body's size,
// so no more are decoded at once than there are cores.
func (x *exchange) beginParsing() {
	if x.isParsing = x.upload.hasShare; x.isParsing {
		x.parsers <- struct{}{}
	}
}

// endParsing must come before the request waits for anything.
func (x *exchange) endParsing() {
	if x.isParsing {
		x.isParsing = false
		<-x.parsers
	}
}

// bodyBudget bounds the memory of all the bodies of one kind, beyond [smallBody] of each. When it is spent, the
// uploads that have taken longest are dropped, so that slow ones cannot keep it from the others.
type bodyBudget struct {
	largest  int           // body
	patience time.Duration // a younger upload is never dropped

	lock     sync.Mutex
	free     int
	arriving list.List // of *upload, the oldest first
}

// upload is one body's share of the budget. The budget's lock guards all but hasShare.
type upload struct {
	hasShare  bool
	bytes     int
	since     time.Time
	writer    http.ResponseWriter
	place     *list.Element
	isDropped bool
}

func (b *bodyBudget) tooLarge() error {
	return refuse(http.StatusRequestEntityTooLarge, "the body has more than %d bytes, which is this server's limit", b.largest)
}

// allowTime moves the deadline of an upload that has a share, unless it has been dropped.
func (b *bodyBudget) allowTime(u *upload, more time.Duration) {
	b.lock.Lock()
	defer b.lock.Unlock()
	if !u.isDropped {
		_ = http.NewResponseController(u.writer).SetReadDeadline(time.Now().Add(more)) // a writer may have no deadlines
	}
}

// take adds to an upload's share, and reports whether it could.
func (b *bodyBudget) take(u *upload, bytes int, w http.ResponseWriter) bool {
	b.lock.Lock()
	defer b.lock.Unlock()
	if !u.hasShare {
		u.hasShare, u.since, u.writer, u.place = true, time.Now(), w, b.arriving.PushBack(u)
	}
	for !u.isDropped && b.free < bytes {
		oldest := b.arriving.Front().Value.(*upload)
		if time.Since(oldest.since) < b.patience {
			oldest = u
		}
		b.arriving.Remove(oldest.place)
		b.free, oldest.bytes, oldest.isDropped = b.free+oldest.bytes, 0, true
		_ = http.NewResponseController(oldest.writer).SetReadDeadline(time.Now()) // wakes its reader
	}
	if !u.isDropped {
		b.free, u.bytes = b.free-bytes, u.bytes+bytes
	}
	return !u.isDropped
}

// finish says that an upload has ended, and reports whether it still has its share.
func (b *bodyBudget) finish(u *upload) bool {
	if !u.hasShare {
		return true
	}
	b.lock.Lock()
	defer b.lock.Unlock()
	b.arriving.Remove(u.place)
	return !u.isDropped
}

func (b *bodyBudget) release(u *upload) {
	if u.hasShare {
		b.lock.Lock()
		defer b.lock.Unlock()
		b.arriving.Remove(u.place)
		b.free += u.bytes
	}
}
