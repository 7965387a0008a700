package audio_test

import (
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"time"

	"github.com/gorgoseq/gorgoseq/audio"
)

func Example() {
	samples, err := audio.ReadFile("testdata/44k-stereo.mp3", 30*time.Second)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(float64(len(samples))/audio.Rate, "seconds")
	// Output: 0.5 seconds
}

func ExampleReader() {
	file, err := os.Open("testdata/8k.ogg")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	r, err := audio.NewReader(file)
	if err != nil {
		log.Fatal(err)
	}
	var total int
	for samples := make([]float32, 1024); ; {
		n, err := r.Read(samples)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			log.Fatal(err)
		}
		total += n
	}
	fmt.Println(total, "samples")
	// Output: 8000 samples
}
