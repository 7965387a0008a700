package translate_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/gorgoseq/gorgoseq/translate"
)

// vowelsLeft allows the outputs that have exactly so many more vowels.
type vowelsLeft int

func (n vowelsLeft) Next(token string) (translate.Constraint, bool) {
	if strings.ContainsAny(token, "AÉ") {
		n--
	}
	return n, n >= 0
}

func (n vowelsLeft) CanEnd() bool { return n == 0 }

func ExampleConstraint() {
	model, err := translate.Load("testdata/format1.safetensors") // it spells words backwards
	if err != nil {
		log.Fatal(err)
	}
	inputs := []translate.Input{{Text: "abc"}, {Text: "abc", Constraint: vowelsLeft(2)}}
	results, err := model.TranslateInputs(context.Background(), inputs, translate.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, r := range results {
		fmt.Println(r.Text())
	}
	// Output:
	// C B A
	// C B A A
}
