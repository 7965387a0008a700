package translate

import (
	"github.com/gorgoseq/gorgoseq/internal/toolkit/decode"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/schedule"
	"github.com/gorgoseq/gorgoseq/seq2seq"
	"github.com/pkg/errors"
)

// ErrLoop is wrapped by the [Result.Err] of an input for which every search repeated itself.
var ErrLoop = decode.ErrLoop

// request is one search, with the result that it completes: that of an input, or of one of its sentences.
type request struct {
	decode.Request
	result *Result
}

func searchesOf(requests []*request) []*decode.Request {
	searches := make([]*decode.Request, len(requests))
	for i, r := range requests {
		searches[i] = &r.Request
	}
	return searches
}

// decoder joins resolved options with what follows from the models.
func (e Ensemble) decoder(o Options) *decode.Decoder {
	file, reader, task := e[0].file, e.reader(), e[0].file.Network.Task
	d := &decode.Decoder{
		Model:     schedule.Model{Parameters: reader.parameters, Vocabulary: reader.file.Target.Len(), Threads: e[0].threads},
		Caller:    schedule.Caller{Scheduler: o.Scheduler},
		MinLength: orZero(o.MinLength), HasBans: o.Ban != "", Source: reader.file.Source, Twins: reader.twins,
		Options: schedule.Options{Reported: o.NBest, BatchSize: o.BatchSize, SearchOptions: seq2seq.SearchOptions{
			Start: task.Start, First: file.Network.First, End: task.End, Unknown: task.Unknown, Banned: e[0].unwritable,
			Stop: file.Stop, ForceEnd: file.Origin.Generation.ForceEnd, Renormalize: file.Origin.Generation.Renormalize,
			OtherEnds: file.Origin.Generation.OtherEnds, RepetitionPenalty: file.Origin.Generation.RepetitionPenalty,
			Width: o.Beam, EndAfterLimit: o.MaxLength > 0, Alignments: o.Alignments,
			LengthPenalty: *o.LengthPenalty, CoveragePenalty: o.CoveragePenalty,
			Temperature: o.Temperature, Seed: o.Seed, TopK: o.TopK, TopP: o.TopP,
		}},
	}
	for _, m := range e {
		d.Model.Predictors = append(d.Model.Predictors, m.predictors...)
	}
	return d
}

// maxReportedAttention bounds the weights in one input's alignments, which take 8 bytes each.
const maxReportedAttention = 1 << 26

// mostOutput is the most tokens that all the models can write.
func (e Ensemble) mostOutput() int {
	most := MaxTokens
	for _, m := range e {
		_, own := m.file.Network.MostTokens()
		most = min(most, own)
	}
	return most
}

// checkAlignments refuses an input whose result might not fit in memory.
func (r *request) checkAlignments(o Options) error {
	if o.Alignments && o.NBest*r.Limit*len(r.Source) > maxReportedAttention {
		return errors.Errorf("the alignments of %d hypotheses of up to %d tokens over %d would be too large: lower nbest or max-length",
			o.NBest, r.Limit, len(r.Source))
	}
	return nil
}
