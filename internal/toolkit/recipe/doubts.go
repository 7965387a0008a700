package recipe

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gorgoseq/gorgoseq/internal/toolkit/modelfile"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/settings"
	"github.com/gorgoseq/gorgoseq/text"
)

// The kinds of [Doubt].
const (
	// DevOverlap is a dev set whose sources are trained on, so that its score is too good.
	DevOverlap = "dev-overlap"
	// WholeTargets are targets such as /tava/ that are one token each, so that the model can write no new one.
	WholeTargets = "whole-targets"
	// NoFeatures is a model with features that is fine-tuned without any.
	NoFeatures = "no-features"
	// WrongLines is the dev score wer for sentences, where that name often means the edits per word. It is never grave.
	WrongLines = "wrong-lines"
	// UnknownTokens is text for which the base of an adapter has no tokens.
	UnknownTokens = "unknown-tokens"
)

// Doubt is a sign that pairs are not what was meant, though a model can learn from them.
type Doubt struct {
	// Kind is one of the constants, such as [DevOverlap].
	Kind string
	// Line is that of the first pair to show it: a dev pair for DevOverlap, and otherwise a training pair.
	Line int
	// Reason gives the cause and what mends it.
	Reason string
	// IsGrave says that the result would mislead. The command then refuses to train.
	IsGrave bool
}

// doubtsOf returns the likely mistakes in a run's data. A run that has begun goes on, so none of its doubts is grave.
func doubtsOf(s settings.Merged, pairs, dev *text.Corpus, init *modelfile.Model, isResumed bool) (doubts []Doubt) {
	if dev != nil {
		doubts = devOverlap(s.Settings, pairs, dev)
	}
	if s.TargetTokens == text.Words && s.SourceTokens != settings.Sound {
		doubts = append(doubts, wholeTargets(pairs)...)
	}
	if init != nil && slices.Contains(init.Description.Inputs, modelfile.FeaturesInput) && !hasFeatures(pairs) {
		doubts = append(doubts, Doubt{NoFeatures, pairs.At(0).Line,
			"the model to fine-tune reads features, and no training pair has any; name their column, as in --columns source,target,features", true})
	}
	if s.LoRA > 0 {
		doubts = append(doubts, unknownTokens(init, pairs)...)
	}
	if metric := text.Metric(s.DevScore); metric.CheckReferences(surveyed(pairs)) != nil {
		doubts = append(doubts, Doubt{WrongLines, pairs.At(0).Line,
			"the targets are sentences, and the dev score wer is the share of wrong lines; for the edits per word, use --dev-score edit", false})
	}
	for i, doubt := range doubts {
		isMeant := doubt.Kind == WholeTargets && s.IsSet["target-tokens"]
		doubts[i].IsGrave = doubt.IsGrave && !isResumed && !isMeant
	}
	return doubts
}

func surveyed(pairs *text.Corpus) (examples []text.Example) {
	for i := range settings.Surveyed(pairs.Len()) {
		examples = append(examples, pairs.At(i))
	}
	return examples
}

// fewestToJudge is the number of pairs below which a set is a toy, whose labels need not recur and whose score means little.
const fewestToJudge = 10

// mostSeen is the share of dev pairs that may be trained on. Published corpora repeat a few sentences.
const mostSeen = 0.05

// devOverlap finds the dev pairs whose input, a source with its features, is trained on.
func devOverlap(s settings.Settings, pairs, dev *text.Corpus) []Doubt {
	lowercase := strings.Contains(s.Normalize+s.NormalizeSource, "lowercase")
	input := func(e text.Example) [2]string {
		if lowercase {
			e.Source = strings.ToLower(e.Source)
		}
		return [2]string{e.Source, e.Features}
	}
	unseen := make(map[[2]string]bool, dev.Len())
	for e := range dev.All() {
		unseen[input(e)] = true
	}
	for e := range pairs.All() {
		delete(unseen, input(e))
	}
	var seen []int
	for e := range dev.All() {
		if !unseen[input(e)] {
			seen = append(seen, e.Line)
		}
	}
	if len(seen) == 0 {
		return nil
	}
	// Nobody gives the training pairs as the dev set by accident: it tests whether a model can learn them.
	isMeant := pairs.Len() == dev.Len() && corpusDigest(pairs) == corpusDigest(dev)
	reason := fmt.Sprintf("its source is also in the training set, as in %d of %d dev pairs, which flatters the dev score; "+
		"without --dev, unseen sources are held out", len(seen), dev.Len())
	isMuch := dev.Len() >= fewestToJudge && float64(len(seen)) > mostSeen*float64(dev.Len())
	return []Doubt{{DevOverlap, seen[0], reason, isMuch && !isMeant}}
}

// wholeTargets finds targets that are one word each, and nearly all different. A few labels that recur are a task that can be learnt.
func wholeTargets(pairs *text.Corpus) []Doubt {
	var first text.Example
	count, whole := 0, map[string]bool{}
	for i := range settings.Surveyed(pairs.Len()) {
		e := pairs.At(i)
		if count++; strings.ContainsFunc(e.Target, unicode.IsSpace) || utf8.RuneCountInString(e.Target) < 2 {
			continue
		}
		if whole[e.Target] = true; first.Target == "" {
			first = e
		}
	}
	if nearlyAll := 4*len(whole) > 3*count; !nearlyAll {
		return nil
	}
	reason := fmt.Sprintf("nearly every target is one token of its own, such as %q, so the model can write no new one; "+
		"put spaces between the symbols, or use --target-tokens characters", first.Target)
	return []Doubt{{WholeTargets, first.Line, reason, count >= fewestToJudge}}
}
