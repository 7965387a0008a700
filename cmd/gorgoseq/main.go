// Gorgoseq trains sequence-to-sequence models on text files, translates with them, and scores the
// results. See docs/cli.md, or run gorgoseq --help.
package main

import "github.com/gorgoseq/gorgoseq/cli"

func main() { cli.Main() }
