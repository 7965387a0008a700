// Embed carries a trained model inside the program: one static binary, with no files beside it.
// Its model writes the numbers from 1 to 3999 as Roman numerals.
//
//	go run ./examples/embed 1994 58
package main

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/gorgoseq/gorgoseq/translate"
)

//go:generate go run ./learn roman.safetensors

//go:embed roman.safetensors
var weights []byte

func main() {
	numbers := os.Args[1:]
	if len(numbers) == 0 {
		numbers = []string{"4", "58", "1994"}
	}
	if err := run(context.Background(), os.Stdout, numbers); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer, numbers []string) error {
	// A service reads its model once, and shares it between all its goroutines.
	model, err := translate.Read(bytes.NewReader(weights))
	if err != nil {
		return err
	}
	results, err := model.Translate(ctx, numbers, translate.Options{Beam: 5})
	if err != nil {
		return err
	}
	for _, r := range results {
		answer := r.Text()
		if r.Err != nil {
			answer = r.Err.Error()
		} else if len(r.Unknown) > 0 {
			answer = fmt.Sprintf("unknown symbols %q", r.Unknown)
		}
		if _, err := fmt.Fprintf(out, "%s\t%s\n", r.Input.Text, answer); err != nil {
			return err
		}
	}
	return nil
}
