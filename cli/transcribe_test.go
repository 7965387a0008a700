package cli

import (
	"encoding/binary"
	"encoding/json"
	"math"
	"path/filepath"
	"strings"
	"testing"
)

// beeps is a WAV file of so many, four to a second.
func beeps(count int) string {
	samples := make([]int16, 4000*count)
	for i := range samples {
		samples[i] = int16(9000 * math.Sin(float64(i)/5) * math.Sin(math.Pi*float64(i)/4000))
	}
	var file strings.Builder
	size := uint32(2 * len(samples))
	for _, field := range []any{[]byte("RIFF"), size + 36, []byte("WAVEfmt "), uint32(16), []uint16{1, 1}, []uint32{16000, 32000}, []uint16{2, 16}, []byte("data"), size, samples} {
		_ = binary.Write(&file, binary.LittleEndian, field)
	}
	return file.String()
}

func withWhisper(t *testing.T) {
	folder, err := filepath.Abs("../pretrained/testdata/whisper")
	if err != nil {
		t.Fatal(err)
	}
	inFolder(t, "a.wav", beeps(4), "b.wav", beeps(6), "cut.wav", beeps(8)[:20000], "words.mp3", "no sound", "t.tsv", "a.wav\tone\nb.wav\ttwo\n", "u.tsv", "b.wav\ttwo\ncut.wav\tthree\n")
	succeed(t, "import "+folder+" --out w", "")
}

func TestTranscribe(t *testing.T) {
	withWhisper(t)
	const command = "transcribe --model w --raw --beam 1 "
	plain := succeed(t, command+"a.wav", "").out
	line := strings.Join(strings.Fields(plain), " ")
	if piped := succeed(t, command+"-", beeps(4)).out; line == "" || piped != plain {
		t.Errorf("a file gives %q, and a pipe %q", plain, piped)
	}
	wantParts(t, succeed(t, command+"a.wav b.wav", "").out, "a.wav\t"+line+"\nb.wav\t")
	if rows := succeed(t, command+"--table t.tsv", "").out; !strings.HasPrefix(rows, line+"\n") || strings.Count(rows, "\n") != 2 {
		t.Errorf("the table gives %q", rows)
	}
	if got := attempt(t, command+"gone.wav a.wav --out some", ""); got.status == 0 || read(t, "some") != "gone.wav\t\na.wav\t"+line+"\n" {
		t.Errorf("with a missing file, the status is %d and the output %q", got.status, read(t, "some"))
	}
	for name, table := range map[string]string{
		"list.txt": "a.wav\n", "titles.txt": "path\ttext\na.wav\tone\n", "turned.csv": "age,Sentence,audio\nold,one,a.wav\n",
		"nemo.jsonl": `{"audio_filepath": "a.wav", "duration": 1, "text": "one"}`,
	} {
		writeFile(t, name, table)
		if got := succeed(t, command+"--table "+name, "").out; got != line+"\n" {
			t.Errorf("%s gives %q", name, got)
		}
		if name != "list.txt" {
			wantParts(t, succeed(t, "score --metric edit --fold --ref "+name, "One.\n").out, "0.00")
		}
	}
	succeed(t, command+"a.wav --out a.SRT", "")
	wantParts(t, read(t, "a.SRT"), "1\n00:00:00,", " --> ")
	if out := succeed(t, command+"a.wav --format json --language de", "").out; !json.Valid([]byte(out)) || !strings.Contains(out, `"language":"de"`) {
		t.Errorf("the JSON is %s", out)
	}
	succeed(t, "quantize --model w --out q", "")
	wantParts(t, succeed(t, "info --model q", "").out, "(int8)", "# vocabularies: 373 target tokens\n", "# hears: 2 seconds at once, in de en zh\n")
}

func TestTranscribeRefusesAndLosesNothing(t *testing.T) {
	withWhisper(t)
	for command, want := range map[string]string{
		"transcribe --model w words.mp3":                              "ffmpeg -i",
		"transcribe --model w a.wav --out b.wav":                      "b.wav is a recording",
		"transcribe --model w a.wav --out w":                          "w is a model",
		"transcribe --model w a.wav b.wav --format srt":               "once for each",
		"transcribe --model w a.wav --language xx":                    "only de, en, zh",
		"transcribe --model w --raw gone.wav a.wav":                   "1 of 2 files",
		"train --init model --preset speech --train t.tsv --model m":  "reads text",
		"translate --model w":                                         "use gorgoseq transcribe",
		"train --init w --train t.tsv --train u.tsv --model m":        "u.tsv: line 2: cut.wav is cut off",
		"train --preset speech --train-src a --train-tgt b --model m": "in one table",
	} {
		got := attempt(t, command, "")
		if wantParts(t, got.messages, want); got.status == 0 || read(t, "b.wav") != beeps(6) {
			t.Errorf("%s succeeded, or changed a recording", command)
		}
	}
}

func TestARunOnSoundResumesWithNoPreset(t *testing.T) {
	withWhisper(t)
	const data, small = " --train t.tsv --hold-out 0 ", "--preset speech --units 8 --embedding 4 --cool-down 0 "
	succeed(t, "train"+data+small+"--epochs 2 --model whole", "")
	succeed(t, "train"+data+small+"--epochs 1 --model parts", "")
	succeed(t, "train"+data+"--epochs 2 --model parts --resume", "")
	if read(t, "whole") != read(t, "parts") {
		t.Error("the resumed run has another model")
	}
	wantParts(t, succeed(t, "train"+data+"--init w --epochs 1 --model tuned", "").messages, "sounds like")
	succeed(t, "train"+data+"--init whole --epochs 1 --model more", "")
}
