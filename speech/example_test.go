package speech_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/gorgoseq/gorgoseq/speech"
	"github.com/gorgoseq/gorgoseq/translate"
)

func ExampleTranscribe() {
	ctx := context.Background()
	file, err := os.Open("meeting.mp3")
	if err != nil {
		log.Fatal(err)
	}
	model, err := translate.Load("whisper.safetensors")
	if err != nil {
		log.Fatal(err)
	}
	result, err := speech.Transcribe(ctx, model, file, speech.Options{})
	for _, segment := range result.Segments {
		fmt.Println(segment.Start, segment.Text)
	}
	if err != nil {
		log.Fatal(err)
	}
}
