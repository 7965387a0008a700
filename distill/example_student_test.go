package distill_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gorgoseq/gorgoseq/translate"
)

// A program that uses a student needs only package translate.
func Example_student() {
	student, err := translate.Load("small.safetensors")
	if err != nil {
		log.Fatal(err)
	}
	texts := []string{"A dog runs on the beach. A child watches it."}
	results, err := student.Translate(context.Background(), texts, translate.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, r := range results {
		fmt.Println(r.Text(), r.Err)
	}
}
