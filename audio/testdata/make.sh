#!/bin/sh
# Makes the encoded test files with ffmpeg. Each is the rising tone of sweep in fixtures_test.go.
set -eu
cd "$(dirname "$0")"

# Arguments: the file, the rate, the channels, and the encoder's options.
encode() {
	file=$1 rate=$2 channels=$3
	shift 3
	tone='0.4*sin(2*PI*(200*t+1000*t*t))'
	[ "$channels" = 1 ] || tone="1.5*$tone|0.5*$tone"
	ffmpeg -v error -y -f lavfi -i "aevalsrc=$tone:s=$rate:d=0.5" -bitexact "$@" >"$file"
}
seekable() {
	encode /dev/null "$@"
}

seekable 16000 1 -sample_fmt s16 -frame_size 512 -metadata_header_padding 0 16k.flac
seekable 24000 2 -sample_fmt s16 -metadata_header_padding 0 24k-stereo.flac
encode piped-24bit.flac 8000 1 -sample_fmt s32 -frame_size 512 -metadata_header_padding 0 -f flac -
seekable 44100 2 -b:a 96k 44k-stereo.mp3
seekable 22050 1 -b:a 32k 22k.mp3 # its frames are padded
seekable 11025 2 -q:a 2 11k-stereo.mp3
seekable 8000 1 -b:a 8k 8k.mp3
seekable 44100 2 -c:a libvorbis -page_duration 50000 44k-stereo.ogg
seekable 8000 1 -c:a libvorbis -page_duration 50000 8k.ogg
seekable 16000 1 -c:a libopus -b:a 6k tone.opus
