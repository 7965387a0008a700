// Package distill makes a small, fast model, the student, that imitates a large one, the teacher.
//
// [Run] has the teacher translate some sources, drops the faulty translations, and trains the student on the rest
// (sequence-level knowledge distillation). The student has its own vocabulary, and is an ordinary [translate.Model].
// It learns only what the sources show, so they should be many, and like the text that it will be given.
//
// The teacher may be an ensemble, and may be pretrained. Its translations are kept at [TranslationsPath], so no
// source is translated twice, whether a run is killed or another student is tried. docs/distill.md is the guide.
package distill
