package translate

import (
	"github.com/gorgoseq/gorgoseq/internal/toolkit/settings"
	"github.com/gorgoseq/gorgoseq/seq2seq"
)

// Preset returns settings that suit a kind of task:
//
//	g2p          pronunciation: decomposed characters to space-separated symbols, with two encoder
//	             layers and additive attention
//	chars        transliteration, inflection, normalisation: decomposed characters on both sides
//	mt           translation: 8,000 subwords, which both sides share with their embeddings, and copying
//	transformer  translation with the same subwords, by a small Transformer that does not copy
//	speech       sound to subwords, by convolutions, a recurrent encoder, and an attention decoder with CTC: see package speech
//
// [Train] fits g2p and chars to the corpus, which matters most for a small one, and then lays over that what you
// have changed. So a preset and pairs give the model that the command gives.
func Preset(name string) (Settings, error) { return settings.Preset(name) }

// Register gives the architecture A a name, under which a model file saves and loads it. Its options
// are its exported fields, as package json writes them; hold a cell in an [rnn.Spec].
//
// If build is not nil, [Settings.Architecture] may be that name. build is given checked settings with
// their defaults filled in, and takes from them what it has a use for, such as Units and Layers.
// Call Register from an init function: it panics if the name is empty or taken.
func Register[A seq2seq.Architecture](name string, build func(Settings) (A, error)) {
	settings.Register(name, build)
}

// Architectures lists, in sorted order, the names that [Settings.Architecture] may have.
func Architectures() []string { return settings.ArchitectureNames() }
