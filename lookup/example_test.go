package lookup_test

import (
	"bytes"
	"context"
	"fmt"
	"log"

	"github.com/gorgoseq/gorgoseq/lookup"
	"github.com/gorgoseq/gorgoseq/nn"
)

func ExampleVocabulary() {
	counts := map[string]int{"the": 9, "cat": 4, "sat": 1}
	options := lookup.VocabularyOptions{Reserved: []string{"<pad>", "<unk>"}, Unknown: 1}
	vocabulary, err := lookup.NewVocabulary(lookup.Commonest(counts, 2, 1), options)
	if err != nil {
		log.Fatal(err)
	}
	ids := vocabulary.IDs([]string{"the", "cat", "sat"})
	fmt.Println(ids, vocabulary.Tokens(ids))
	// Output: [2 3 1] [the cat <unk>]
}

func ExampleApply() {
	// Unknown words share the ids 2 and 3.
	words, err := lookup.NewIndex([]string{"good", "bad"}, lookup.IndexOptions{Buckets: 2})
	if err != nil {
		log.Fatal(err)
	}
	f := nn.NewFunction(nn.NewStore(nn.StoreOptions{}), func(s *nn.Scope) nn.Tree {
		return nn.Leaf(lookup.Apply(words, s.Input("words")))
	})
	ids, err := f.Run(context.Background(), nn.Feed{"words": nn.NewTensor([]string{"bad", "good"}, 2)})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(nn.Data[int](ids.Leaf()), "of", words.Len())
	// Output: [1 0] of 4
}

func Example_saving() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	var prices lookup.Mutable[string, float32]
	store := nn.NewStore(nn.StoreOptions{})
	check(store.Track("prices", &prices))
	check(prices.Set("tea", 2.5))
	var file bytes.Buffer
	check(store.Write(&file))

	var restored lookup.Mutable[string, float32]
	loaded, err := nn.ReadStore(&file)
	check(err)
	check(loaded.Track("prices", &restored))
	fmt.Println(restored.Get("tea"))
	// Output: [2.5] true
}
