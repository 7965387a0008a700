// Package docs checks the README and the manual against the code.
package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const root = "../.."

var (
	// A Go block follows a comment that names the compiled file from which it is taken.
	goBlock = regexp.MustCompile("(?s)(?:<!-- from: (\\S+) -->\\s*)?```go\n(.*?)```")
	link    = regexp.MustCompile(`\]\(([^):#]+)[^):]*\)`)
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func pages(t *testing.T) []string {
	t.Helper()
	manual, err := filepath.Glob(root + "/docs/*.md")
	if err != nil || len(manual) == 0 {
		t.Fatalf("found no pages: %v", err)
	}
	return append(manual, root+"/README.md")
}

// codeLines leaves out blank lines, and the spaces that gofmt aligns with.
func codeLines(text string) []string {
	var lines []string
	for line := range strings.Lines(text) {
		if words := strings.Fields(line); len(words) > 0 {
			lines = append(lines, strings.Join(words, " "))
		}
	}
	return lines
}

func TestGoBlocksComeFromCompiledFiles(t *testing.T) {
	for _, page := range pages(t) {
		for _, block := range goBlock.FindAllStringSubmatch(read(t, page), -1) {
			if filepath.Ext(block[1]) != ".go" {
				t.Errorf("%s: a Go block does not name its file:\n%s", page, block[2])
				continue
			}
			source := codeLines(read(t, filepath.Join(root, block[1])))
			for _, line := range codeLines(block[2]) {
				if !slices.Contains(source, line) {
					t.Errorf("%s: %s has no line %q", page, block[1], line)
				}
			}
		}
	}
}

func TestLinksLeadToFiles(t *testing.T) {
	for _, page := range pages(t) {
		for _, target := range link.FindAllStringSubmatch(goBlock.ReplaceAllString(read(t, page), ""), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), target[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}
