package schedule

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/search"
)

// classes sort calls by their work, in rows times tokens. While several have work, each lane gets time by its weight.
var classes = []struct{ mostWork, weight int }{
	{512, 8},  // a sentence or a few
	{8192, 2}, // a page
	{0, 1},    // all the rest
}

func classOf(work int) (class int) {
	for class+1 < len(classes) && work > classes[class].mostWork {
		class++
	}
	return class
}

const (
	// cachedParameters is the size of a model whose weights stay in the processor's caches. Its batches are most
	// efficient with a core each. A larger one has a single batch on all the cores, which read the weights once.
	cachedParameters = 1 << 23
	// classBatches bounds the memory of a class that has many lanes, in the loads of full lanes.
	classBatches = 4
	// leastRoom is the share of a batch that must be free before sentences that do not all fit are started.
	// Without it, a long call would be encoded a sentence at a time.
	leastRoom = 0.25
	// rounding allows for that of a sum of loads.
	rounding = 1e-9
)

// lane has the jobs whose sentences may share a batch. The scheduler's lock guards it.
type lane struct {
	scheduler    *Scheduler
	model        Model
	width, class int
	account      account

	jobs       []*job // the next to be served first
	batches    []*batch
	isStarting bool    // one of the batches has yet to take its sentences
	running    int     // sentences in the batches
	load       float64 // of those
}

func (s *Scheduler) laneFor(m Model, width, class int) *lane {
	for _, l := range s.lanes {
		if l.width == width && l.class == class && slices.Equal(l.model.Predictors, m.Predictors) {
			return l
		}
	}
	l := &lane{scheduler: s, model: m, width: width, class: class, account: account{weight: classes[class].weight}}
	s.lanes = append(s.lanes, l)
	return l
}

func (l *lane) isCached() bool { return l.model.Parameters <= cachedParameters }

// coresFor returns how many cores one of its batches takes, with or without others at work.
func (l *lane) coresFor(isAlone bool) int {
	s := l.scheduler
	if l.isCached() && !isAlone {
		return s.narrow
	}
	return max(min(cmp.Or(l.model.Threads, s.total), s.total), s.narrow)
}

// sideBySide is how many of its batches can run at once.
func (l *lane) sideBySide() int { return l.scheduler.total / l.coresFor(false) }

// room is the load that one more batch may have. A lane that has none may always start a sentence.
func (l *lane) room() float64 {
	ofClass := 0.0
	for _, other := range l.scheduler.lanes {
		if other.class == l.class {
			ofClass += other.load / float64(other.sideBySide())
		}
	}
	return min(1, float64(l.sideBySide())-l.load, classBatches-ofClass) + rounding
}

// shouldStart reports whether encoding the sentences that wait would pay now.
func (l *lane) shouldStart() bool {
	first := l.nextJob()
	if l.isStarting || first == nil {
		return false
	}
	if l.running == 0 {
		return true
	}
	room, waiting := l.room(), 0.0
	for _, j := range l.jobs {
		for i := 0; i < len(j.waiting) && waiting < 1; i++ {
			waiting += j.waiting[i].load
		}
	}
	// A cached model's searches are so short that newcomers lose little by waiting for each other.
	if isWorthWaiting := l.isCached() && len(l.batches) >= l.sideBySide() && waiting < l.load/float64(l.sideBySide()); isWorthWaiting {
		return false
	}
	return room >= max(first.waiting[0].load, min(waiting, leastRoom))
}

// nextJob returns the waiting job that has the fewest sentences running, the first of those, or nil.
func (l *lane) nextJob() (next *job) {
	for _, j := range l.jobs {
		if len(j.waiting) > 0 && (next == nil || j.running < next.running) {
			next = j
		}
	}
	return next
}

// takeGroup starts the next job's longest sentence, and others that can be encoded with it, from each job in turn.
func (l *lane) takeGroup() (group []*entry) {
	first := l.nextJob()
	if first == nil {
		return nil
	}
	room, seed := l.room(), first.waiting[0]
	jobs := []*job{first}
	for _, j := range l.jobs {
		if j != first && len(j.waiting) > 0 && l.isLike(j.waiting[0], seed) && j.mayShareWith(first) && reflect.DeepEqual(&j.options, &first.options) {
			jobs = append(jobs, j)
		}
	}
	for len(jobs) > 0 {
		jobs = slices.DeleteFunc(jobs, func(j *job) (isSpent bool) {
			e := j.waiting[0]
			if len(group) > 0 && (e.load > room || !l.isLike(e, seed)) {
				return true
			}
			group, room, j.waiting = append(group, e), room-e.load, j.waiting[1:]
			l.count(e, 1)
			return len(j.waiting) == 0
		})
	}
	for search.RoundedBatch(len(group)) > len(group) { // another group costs less than rows of padding
		e := group[len(group)-1]
		group, e.job.waiting = group[:len(group)-1], slices.Insert(e.job.waiting, 0, e)
		l.count(e, -1)
	}
	l.jobs = append(slices.DeleteFunc(l.jobs, func(j *job) bool { return j == first }), first)
	return group
}

// count adds a sentence to those that are running, or with -1 takes it away.
func (l *lane) count(e *entry, change int) {
	e.job.running, l.running, l.load = e.job.running+change, l.running+change, l.load+float64(change)*e.load
}

func (j *job) mayShareWith(other *job) bool { return j == other || !j.isAlone && !other.isAlone }

// isLike reports whether two sources are worth encoding together, padded to the longer. A large model is busy
// with one sentence, so it pads no further than rounding does. Otherwise they may differ by a quarter, or a few tokens.
func (l *lane) isLike(a, b *entry) bool {
	const few = 4
	shorter, longer := min(a.length(), b.length()), max(a.length(), b.length())
	if !l.isCached() {
		return longer <= search.RoundedSize(shorter)
	}
	return longer-shorter <= max(shorter/4, few)
}
