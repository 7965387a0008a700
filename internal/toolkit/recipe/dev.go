package recipe

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/gorgoseq/gorgoseq/internal/toolkit/modelfile"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/settings"
	"github.com/gorgoseq/gorgoseq/internal/xslices"
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/text"
	"github.com/gorgoseq/gorgoseq/train"
)

// devScorer scores a model in training on held-out pairs.
type devScorer struct {
	model   *modelfile.Model
	data    *dataset
	options Options
	format  int // that of the version that began the run
	decode  Decoder
	loss    *nn.Function
	batches [][]int
}

func newDevScorer(model *modelfile.Model, data *dataset, options Options, format int) *devScorer {
	slices.SortStableFunc(data.rows, func(a, b row) int {
		return cmp.Or(cmp.Compare(a.target, b.target), cmp.Compare(a.source, b.source))
	})
	batchSize, budget := model.Description.Settings.BatchSize, math.MaxInt
	if format > 1 { // other batches would round a stored run's loss otherwise
		budget = max(smallDevCost, 4*batchSize*medianCost(data.rows))
	}
	var decode Decoder
	if data.clips != nil {
		decode = data.clips.decoder(model, options.Threads)
	} else {
		decode = options.Greedy(model)
	}
	return &devScorer{model, data, options, format, decode, lossFunction(model), devBatches(data.rows, batchSize, budget)}
}

// smallDevCost is that of 100 rows of 100 tokens. A batch that costs less is never cut.
const smallDevCost = 1 << 20

// devCost stands for the memory of a row, which attention makes grow with the square of its length.
func devCost(r row) int {
	length := int(max(r.source, r.target)) + 1
	return length * length
}

func medianCost(rows []row) int {
	sorted := slices.SortedFunc(slices.Values(rows), func(a, b row) int { return devCost(a) - devCost(b) })
	return devCost(sorted[(len(sorted)-1)/2])
}

// devBatches cuts the rows, in order, into batches of at most size. Every row is padded to its
// batch's longest, so a batch also ends before its rows times that row's cost would pass budget.
func devBatches(rows []row, size, budget int) (batches [][]int) {
	var batch []int
	var costliest int
	for i, r := range rows {
		costliest = max(costliest, devCost(r))
		if len(batch) == size || len(batch) > 0 && costliest > budget/(len(batch)+1) {
			batches, batch, costliest = append(batches, batch), nil, devCost(r)
		}
		batch = append(batch, i)
	}
	return append(batches, batch)
}

func (d *devScorer) metric() text.Metric { return text.Metric(d.model.Description.Settings.DevScore) }

// maximize reports whether a higher dev score is better.
func (d *devScorer) maximize() bool { return d.metric().HigherIsBetter() }

// scores returns the loss and, if it is another, the score that the settings name.
func (d *devScorer) scores(ctx context.Context) (map[string]float64, error) {
	loss, err := d.meanLoss(ctx)
	scores := map[string]float64{settings.LossScore: loss}
	if name := d.model.Description.Settings.DevScore; err == nil && name != settings.LossScore {
		scores[name], err = d.decodedScore(ctx)
	}
	return scores, err
}

func (d *devScorer) meanLoss(ctx context.Context) (float64, error) {
	type total struct{ Sum, Tokens float64 }
	totals, err := train.Distribute(d.options.Group, len(d.batches), func(batches []int) (totals []total, err error) {
		for _, batch := range batches {
			feed, err := d.data.Feed(d.batches[batch], 0)
			if err != nil {
				return nil, err
			}
			values, err := d.loss.Call(ctx, nn.Call{Feed: feed, Threads: d.options.Threads})
			if err != nil {
				return nil, err
			}
			totals = append(totals, total{nn.Float64s(values.At(0).Leaf())[0], nn.Float64s(values.At(1).Leaf())[0]})
		}
		return totals, nil
	})
	var all total
	for _, t := range totals {
		all = total{all.Sum + t.Sum, all.Tokens + t.Tokens}
	}
	return all.Sum / all.Tokens, err
}

// decodedScore scores greedy translations as the score command would.
func (d *devScorer) decodedScore(ctx context.Context) (float64, error) {
	references := make([]text.Example, d.data.Len())
	for i, row := range d.data.rows {
		references[i] = d.data.corpus.At(int(row.index))
	}
	outputs, err := d.decodeAll(ctx, references)
	if err != nil {
		return 0, err
	}
	hypotheses := make([]string, len(outputs))
	for i, output := range outputs {
		hypotheses[i], references[i] = output.Text, d.reference(i, references[i])
	}
	score, err := d.metric().Score(hypotheses, [][]text.Example{references}, text.ScoreOptions{Fold: d.data.clips != nil})
	return score.Value, err
}

// reference returns a dev pair with its target folded as the model's targets are.
func (d *devScorer) reference(index int, e text.Example) text.Example {
	tokenizer := d.model.Target
	if d.format == 1 {
		// A stored run goes on as it began. A source of its own makes every row count apart.
		return text.Example{Source: strconv.Itoa(index), Target: tokenizer.Join(tokenizer.Split(e.Target))}
	}
	e.Target = tokenizer.Normalize(e.Target)
	return e
}

// lossFunction computes a feed's summed loss and its number of tokens, without dropout or smoothing.
func lossFunction(m *modelfile.Model) *nn.Function {
	return nn.NewFunction(m.Store, func(s *nn.Scope) nn.Tree {
		sum, weight := m.Network.Loss(s)
		return nn.List(nn.Leaf(sum), nn.Leaf(weight))
	})
}

// decodeAll shares the examples among the processes.
func (d *devScorer) decodeAll(ctx context.Context, examples []text.Example) ([]GreedyOutput, error) {
	return train.Distribute(d.options.Group, len(examples), func(indices []int) ([]GreedyOutput, error) {
		own := xslices.Map(indices, func(index int) text.Example { return examples[index] })
		return d.decode(ctx, own)
	})
}
