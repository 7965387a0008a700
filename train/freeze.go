package train

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pkg/errors"
)

// splitFrozen divides the paths of a loss's parameters by the patterns of [Options].Freeze.
func splitFrozen(paths []string, patterns string) (trained, frozen []string, err error) {
	trained = slices.Clone(paths)
	for pattern := range strings.SplitSeq(patterns, ",") {
		if pattern = strings.TrimSpace(pattern); pattern == "" {
			continue
		}
		matches := matcher(pattern)
		if !slices.ContainsFunc(paths, matches) {
			return nil, nil, errors.Errorf("freeze: %q matches no parameter; the paths are %s", pattern, somePaths(paths))
		}
		trained = slices.DeleteFunc(trained, matches)
	}
	if len(trained) == 0 {
		return nil, nil, errors.Errorf("freeze: %q leaves no parameter to train", patterns)
	}
	frozen = slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return slices.Contains(trained, path) })
	return trained, frozen, nil
}

// matcher accepts the paths that a pattern names, and all below them.
func matcher(pattern string) func(path string) bool {
	quoted := regexp.QuoteMeta(strings.ToValidUTF8(strings.TrimSuffix(pattern, "/"), "\uFFFD"))
	return regexp.MustCompile("^" + strings.ReplaceAll(quoted, `\*`, ".*") + "(/|$)").MatchString
}

// somePaths lists the first of the sorted paths under each top scope, so that every part of a model shows.
func somePaths(paths []string) string {
	const most = 12
	shown := slices.CompactFunc(slices.Clone(paths), func(a, b string) bool {
		topA, _, _ := strings.Cut(a, "/")
		topB, _, _ := strings.Cut(b, "/")
		return topA == topB
	})
	if len(paths) <= most {
		return strings.Join(paths, ", ")
	}
	shown = shown[:min(len(shown), most)]
	return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), len(paths)-len(shown))
}
