package translate

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/text"
	"github.com/gorgoseq/gorgoseq/train"
)

const lossScore = "loss"

// metric is a dev score of decoded text.
type metric struct {
	score    func(hypotheses []string, references ...[]string) (float64, error)
	maximize bool
}

var metrics = map[string]metric{
	"wer":   {text.WordErrorRate, false},
	"exact": {text.ExactMatch, true},
	"edit":  {text.EditRate, false},
	"bleu":  {text.BLEU, true},
	"chrf":  {text.ChrF, true},
}

func devScoreNames() []string {
	return append([]string{lossScore}, slices.Sorted(maps.Keys(metrics))...)
}

// devScorer scores a model in training on held-out pairs.
type devScorer struct {
	model   *Model
	data    *dataset
	group   *train.Group
	loss    *nn.Function
	batches [][]int
}

func newDevScorer(model *Model, data *dataset, group *train.Group) *devScorer {
	slices.SortStableFunc(data.rows, func(a, b row) int {
		return cmp.Or(cmp.Compare(a.target, b.target), cmp.Compare(a.source, b.source))
	})
	examples := make([]int, data.Len())
	for i := range examples {
		examples[i] = i
	}
	batches := slices.Collect(slices.Chunk(examples, model.description.Settings.BatchSize))
	return &devScorer{model, data, group, model.lossFunction(), batches}
}

// scores returns the loss and, if it is another, the score that the settings name.
func (d *devScorer) scores(ctx context.Context) (map[string]float64, error) {
	loss, err := d.meanLoss(ctx)
	scores := map[string]float64{lossScore: loss}
	if name := d.model.description.Settings.DevScore; err == nil && name != lossScore {
		scores[name], err = d.decodedScore(ctx, metrics[name])
	}
	return scores, err
}

func (d *devScorer) meanLoss(ctx context.Context) (float64, error) {
	type total struct{ Sum, Tokens float64 }
	totals, err := train.Distribute(d.group, len(d.batches), func(batches []int) (totals []total, err error) {
		for _, batch := range batches {
			feed, err := d.data.Feed(d.batches[batch], 0)
			if err != nil {
				return nil, err
			}
			values, err := d.loss.Call(ctx, nn.Call{Feed: feed, Threads: d.model.threads})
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

func (d *devScorer) decodedScore(ctx context.Context, m metric) (float64, error) {
	example := func(i int) text.Example { return d.data.corpus.At(int(d.data.rows[i].index)) }
	hypotheses, err := train.Distribute(d.group, d.data.Len(), func(indices []int) ([]string, error) {
		inputs := make([]Input, len(indices))
		for i, index := range indices {
			inputs[i] = Input{example(index).Source, example(index).Features}
		}
		results, err := d.model.TranslateInputs(ctx, inputs, Options{Beam: 1})
		texts := make([]string, len(results))
		for i, r := range results {
			texts[i] = r.Text()
		}
		return texts, err
	})
	if err != nil {
		return 0, err
	}
	tokenizer := d.model.target.Tokenizer
	references := make([]string, d.data.Len())
	for i := range references {
		references[i] = tokenizer.Join(tokenizer.Split(example(i).Target))
	}
	return m.score(hypotheses, references)
}
