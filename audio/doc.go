// Package audio reads sound files as the samples that a speech recogniser takes: one channel, 16,000 a second.
//
// [ReadFile] returns a whole clip. A [Reader] takes a recording of any length, from a file or a pipe, in constant memory.
// [LogMel] turns samples into the frames that a network reads.
//
// # Formats
//
// The format is found from the bytes, and never from a name.
//
//   - WAV and RF64: integers of 8 to 32 bits, floats, µ-law and A-law, with a plain or an extensible header.
//   - FLAC of up to 24 bits.
//   - MP3 at every rate but 8 kHz. The encoder's delay and padding are removed if the file states them.
//   - Ogg Vorbis, except as libvorbis writes 5.1 channels.
//
// Tags and pictures are skipped, and files that were joined end to end are read as one. Any other format is
// refused with the ffmpeg command that converts it.
//
// # Samples
//
// Channels are averaged. Where two channels are in opposite phase, and would cancel, one is inverted first.
// Any rate from 4 to 768 kHz is resampled, with no delay, by a filter that keeps the lowest 92% of the band
// which both rates share, and weakens all that is above that band by 78 dB or more.
// One channel of 16 bits at 16 kHz gives exactly each value divided by 32768.
//
// # Bad files
//
// No length in a header is trusted. A file that was cut off gives the sound that it has, and so does a WAV file
// whose recorder never wrote its length. After damage in the middle, an MP3 file goes on at the next good frame,
// and FLAC and Ogg give an error that says when it happens. A file with no sound at all is an error too.
//
// Those errors match [ErrFormat]. An error of the underlying reader does not, and is returned as it is.
package audio
