package exec

import "github.com/gorgoseq/gorgoseq/internal/kernel"

const (
	// blockCost is the work of a block of items whose values fit in the second-level cache.
	blockCost = 24 << 10
	// sharedCost is the least work that is worth a second thread: a few microseconds.
	sharedCost = 16 << 10
	// bandRows is the fewest rows of a product that keep a core busy while the weights stream past.
	bandRows = 12
)

// routine is a stage, ready to run.
type routine func(f *frame)

// link is part of a chain: one product, or the instructions between two.
type link struct {
	runs     []func(f *frame, from, to int)
	cost     int // of one item
	threaded func(f *frame, items int)
}

func assemble(stages []*stage) []routine {
	routines := make([]routine, len(stages))
	for i, s := range stages {
		routines[i] = s.assemble()
	}
	return routines
}

func (s *stage) assemble() routine {
	capacity, live := s.items, s.live
	if s.serial {
		run := s.code[0].run
		return func(f *frame) { run(f, 0, f.itemsOf(capacity, live)) }
	}
	var links []link
	hasProduct := false
	for i, in := range s.code {
		if i == 0 || in.threaded != nil || s.code[i-1].threaded != nil {
			links = append(links, link{threaded: in.threaded})
		}
		last := &links[len(links)-1]
		last.runs, last.cost = append(last.runs, in.run), last.cost+in.cost/in.items
		hasProduct = hasProduct || in.threaded != nil
	}
	return func(f *frame) {
		items := f.itemsOf(capacity, live)
		if hasProduct && f.threads > 1 && items >= bandRows*f.threads {
			runInBands(f, links, items)
			return
		}
		for i := range links {
			links[i].runShared(f, items)
		}
	}
}

// runInBands takes each thread's own rows through the whole chain. No value then passes between
// cores, which is slow where they do not share a cache.
func runInBands(f *frame, links []link, items int) {
	for _, l := range links {
		if l.threaded != nil {
			l.threaded(f, 0) // packs stale weights, with all the threads
		}
	}
	kernel.Parallel(f.threads, f.threads, func(band int) {
		from, rows := band*items/f.threads, (band+1)*items/f.threads-band*items/f.threads
		for i := range links {
			blocks := min(rows, rows*links[i].cost/blockCost+1)
			for block := range blocks {
				links[i].run(f, from+block*rows/blocks, from+(block+1)*rows/blocks)
			}
		}
	})
}

// runShared shares one link out among the threads, if that pays.
func (l *link) runShared(f *frame, items int) {
	switch {
	case l.threaded != nil:
		l.threaded(f, items)
	case items == 1 || items*l.cost < sharedCost:
		l.run(f, 0, items)
	default:
		blocks := min(items, (items*l.cost/blockCost/f.threads+1)*f.threads)
		kernel.Parallel(f.threads, blocks, func(block int) { l.run(f, block*items/blocks, (block+1)*items/blocks) })
	}
}

func (l *link) run(f *frame, from, to int) {
	for _, run := range l.runs {
		run(f, from, to)
	}
}
