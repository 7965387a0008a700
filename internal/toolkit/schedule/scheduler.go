package schedule

import (
	"context"
	"runtime"
	"slices"
	"sync"

	"github.com/pkg/errors"
)

// Scheduler searches the sentences of many callers at once. It has no goroutines while it is idle.
type Scheduler struct {
	cores   cores
	total   int // of the cores
	narrow  int // the fewest cores that a batch takes
	onStart func(sentences int)

	lock    sync.Mutex // guards the lanes, and all that they hold
	lanes   []*lane
	started int // sentences so far, which numbers them
}

// Settings are those of a scheduler.
type Settings struct {
	// Workers is the most batches that are stepped side by side. Zero or less means one for each core.
	Workers int
	// OnStart, if set, is told the size of each group of sentences that is encoded together. Any goroutine may call it.
	OnStart func(sentences int)
}

// New returns a scheduler for all the cores.
func New(settings Settings) *Scheduler {
	total := runtime.GOMAXPROCS(0)
	s := &Scheduler{cores: cores{free: total}, total: total, narrow: 1, onStart: settings.OnStart}
	if settings.Workers > 0 {
		s.narrow = total/(min(settings.Workers, total)+1) + 1 // the fewest with which one more batch would not fit
	}
	return s
}

// Waiting counts the sentences whose search has not begun.
func (s *Scheduler) Waiting() (count int) {
	s.lock.Lock()
	defer s.lock.Unlock()
	for _, l := range s.lanes {
		for _, j := range l.jobs {
			count += len(j.waiting)
		}
	}
	return count
}

// Caller is one call of a model, which may search several times. All its work counts towards its size.
// It is for one goroutine.
type Caller struct {
	// Scheduler is nil for a caller that is alone, which cannot watch.
	Scheduler *Scheduler
	// Watch, if set, is for a search of one sentence. It is given all the ids that are certain, whenever they have grown.
	// It runs on the caller's goroutine, so it holds up nobody else.
	Watch func(certain []int)

	work int // rows times tokens
}

// job is one search of a caller.
type job struct {
	lane    *lane
	options Options
	waiting []*entry // the longest first
	running int      // in batches
	left    int      // waiting or running
	err     error    // which has ended it
	// isAlone keeps a job apart after a batch has failed, so that only the one at fault gets the error.
	isAlone   bool
	isWatched bool
	certain   []int         // if it is watched
	changed   chan struct{} // has room for one signal
}

// entry is a sentence of a job.
type entry struct {
	*Sentence
	job       *job
	load      float64 // its share of a full batch
	isAligned bool    // the caller may read its Sentence until the search has ended
}

// Search is [Model.Search] in turns with other callers. It returns at once if the context ends, and its work is dropped.
func (c *Caller) Search(ctx context.Context, m Model, sentences []*Sentence, o Options) error {
	if c.Scheduler == nil || len(sentences) == 0 {
		return m.Search(ctx, sentences, o)
	}
	if c.Scheduler.total == 0 {
		return errors.New("a scheduler must come from NewScheduler")
	}
	o.BatchSize = 0
	j := &job{options: o, left: len(sentences), isWatched: c.Watch != nil, changed: make(chan struct{}, 1)}
	for _, sentence := range longestFirst(sentences) {
		tokens := max(sentence.length(), sentence.Least) // an output is taken to be as long as its source
		j.waiting = append(j.waiting, &entry{Sentence: sentence, job: j, load: 1 / float64(m.batchSize(tokens, o))})
		c.work += o.Width * tokens
	}
	s := c.Scheduler
	s.add(j, m, classOf(c.work))
	defer s.withdraw(j)
	for {
		select {
		case <-ctx.Done():
			return errors.WithStack(ctx.Err())
		case <-j.changed:
		}
		s.lock.Lock()
		certain, isDone, err := j.certain, j.left == 0 || j.err != nil, j.err
		s.lock.Unlock()
		if isDone {
			return err
		}
		c.Watch(certain) // nothing else wakes a caller
	}
}

func (s *Scheduler) add(j *job, m Model, class int) {
	s.lock.Lock()
	defer s.lock.Unlock()
	j.lane = s.laneFor(m, j.options.Width, class)
	j.lane.jobs = append(j.lane.jobs, j)
	s.dispatch()
}

// withdraw takes a job out of its lane. A batch that has nobody else's sentences stops within its step.
func (s *Scheduler) withdraw(j *job) {
	s.lock.Lock()
	defer s.lock.Unlock()
	l := j.lane
	l.jobs = slices.DeleteFunc(l.jobs, func(other *job) bool { return other == j })
	if j.left > 0 {
		j.fail(context.Canceled)
		for _, b := range l.batches {
			if b.isAbandoned() {
				b.cancel()
			}
		}
	}
	s.dispatch()
}

// The caller of these holds the lock.

// dispatch starts a batch in each lane that should have another, and forgets the lanes that are idle.
func (s *Scheduler) dispatch() {
	s.lanes = slices.DeleteFunc(s.lanes, func(l *lane) bool { return len(l.jobs) == 0 && len(l.batches) == 0 })
	for _, l := range s.lanes {
		if l.shouldStart() {
			b := newBatch(l)
			l.batches, l.isStarting = append(l.batches, b), true
			go b.run()
		}
	}
}

func (j *job) fail(err error) {
	if j.err == nil {
		j.err, j.waiting = err, nil
		j.signal()
	}
}

func (j *job) signal() {
	select {
	case j.changed <- struct{}{}:
	default:
	}
}
