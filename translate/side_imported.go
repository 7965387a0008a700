package translate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/text"
	"github.com/gorgoseq/gorgoseq/text/tokenizers"
	"github.com/pkg/errors"
	"gorgonia.org/tensor"
)

// imported is the tokeniser of a pretrained model, with as many ids as its network has.
type imported struct {
	*tokenizers.Tokenizer
	size   int
	origin *origin
}

func (s imported) Len() int                                               { return s.size }
func (imported) Reserved() int                                            { return 0 }
func (imported) unit() text.Unit                                          { return text.Subwords }
func (imported) withoutUnseen(line string, _ bool) string                 { return line }
func (imported) marks() []string                                          { return nil } // it writes "é" as such
func (s imported) Normalize(line string) string                           { return text.Clean(s.Join(s.Split(line))) }
func (s imported) SplitDropout(line string, _ float64, _ uint64) []string { return s.Split(line) }

func (s imported) ID(token string) (id int, known bool) {
	if id, known = s.Tokenizer.ID(token); id >= s.size {
		return s.Unknown(), false
	}
	return id, known
}

func (s imported) special() specialIDs {
	return specialIDs{s.origin.Start, s.origin.End, s.origin.Generation.First}
}

func (s imported) unwritable() []int {
	ids := slices.Clone(s.origin.Generation.Banned)
	for id := range s.size {
		if s.Token(id) == "" {
			ids = append(ids, id)
		}
	}
	return ids
}

func (s imported) identity() []byte {
	data, _ := s.MarshalBinary() // it holds nothing that JSON cannot
	return fmt.Append(data, s.size, s.special())
}

// importedSource splits a line as the encoder reads it: after the prefix, and in the tokeniser's frame.
type importedSource struct {
	imported
	prefix string
}

func (s importedSource) identity() []byte { return append(s.imported.identity(), s.prefix...) }

// Split leaves out the end token, and gives a blank line no tokens at all.
func (s importedSource) Split(line string) []string {
	if strings.TrimSpace(line) == "" {
		return nil
	}
	if s.prefix != "" && !strings.HasSuffix(s.prefix, " ") {
		line = " " + line
	}
	tokens := s.Frame(s.imported.Split(s.prefix + line))
	return tokens[:len(tokens)-1]
}

func (s importedSource) SplitDropout(line string, _ float64, _ uint64) []string { return s.Split(line) }

// importedSides checks the description's origin against its tokenisers.
func (d description) importedSides(from, to *tokenizers.Tokenizer) (source, target side, err error) {
	o := d.Pretrained
	if err := o.check(); err != nil {
		return source, target, err
	}
	if from.Len() == 0 || to.Len() == 0 {
		return source, target, errors.New("a tokeniser is empty")
	}
	if frame := from.Encode(""); frame[len(frame)-1] != o.End {
		return source, target, errors.Errorf("the end id is %d, but the tokeniser ends a source with %d", o.End, frame[len(frame)-1])
	}
	err = cmp.Or(
		within("the source's unknown id", from.Unknown(), 0, o.SourceVocabulary-1),
		within("the target's unknown id", to.Unknown(), 0, o.TargetVocabulary-1),
	)
	return side{importedSource{imported{from, o.SourceVocabulary, o}, d.Settings.SourcePrefix}}, side{imported{to, o.TargetVocabulary, o}}, err
}

// The tokenisers are a state of the store, because a tensor loads much faster than metadata. The
// target's is left out if it is the source's.
const (
	tokenizersState = "tokenizers"
	sourceTensor    = "source"
	targetTensor    = "target"
)

// savedTokenizers has the binary form of each tokeniser, as a tensor of one string. It implements [nn.State].
type savedTokenizers map[string]*tensor.Dense

func (s savedTokenizers) Snapshot() map[string]*tensor.Dense { return s }

func (s savedTokenizers) Restore(snapshot map[string]*tensor.Dense) error {
	maps.Copy(s, snapshot)
	return nil
}

func (s savedTokenizers) set(name string, t *tokenizers.Tokenizer) error {
	data, err := t.MarshalBinary()
	s[name] = nn.NewTensor([]string{string(data)}, 1)
	return err
}

func (s savedTokenizers) get(name string) (*tokenizers.Tokenizer, error) {
	if s[name] == nil || s[name].Dtype() != tensor.String || !slices.Equal(s[name].Shape(), []int{1}) {
		return nil, errors.Errorf("it has no %s tokeniser", name)
	}
	t := new(tokenizers.Tokenizer)
	return t, errors.Wrap(t.UnmarshalBinary([]byte(nn.Data[string](s[name])[0])), name)
}

func saveImported(store *nn.Store, source, target side) error {
	saved, from, to := savedTokenizers{}, source.tokenizer.(importedSource).Tokenizer, target.tokenizer.(imported).Tokenizer
	err := saved.set(sourceTensor, from)
	if err == nil && to != from {
		err = saved.set(targetTensor, to)
	}
	return cmp.Or(err, store.Track(tokenizersState, saved))
}

func (d description) loadImported(store *nn.Store) (source, target side, err error) {
	saved := savedTokenizers{}
	if err := store.Track(tokenizersState, saved); err != nil {
		return source, target, err
	}
	from, err := saved.get(sourceTensor)
	to := from
	if err == nil && saved[targetTensor] != nil {
		to, err = saved.get(targetTensor)
	}
	if err != nil {
		return source, target, err
	}
	return d.importedSides(from, to)
}
