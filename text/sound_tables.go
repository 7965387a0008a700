package text

import (
	"regexp"
	"slices"
)

// Speech corpora have names of their own for a source, which is a sound file, and for its target.
var (
	soundFileTitle  = regexp.MustCompile(`^((audio|sound|clip|wav|file|path)s?[ _-]?)+(name)?$`)
	transcriptTitle = regexp.MustCompile(`^(text|sentence|transcript|transcription)$`)
)

// soundColumns returns the places of those two among some titles or keys, if there is one of each and no source.
func soundColumns(titles []string) (file, transcript int, ok bool) {
	only := func(pattern *regexp.Regexp) int {
		i := slices.IndexFunc(titles, pattern.MatchString)
		if slices.ContainsFunc(titles[i+1:], pattern.MatchString) {
			return -1
		}
		return i
	}
	file, transcript = only(soundFileTitle), only(transcriptTitle)
	return file, transcript, file >= 0 && transcript >= 0 && !slices.Contains(titles, sourceColumn)
}

// soundTable returns the columns of a table whose titles are those and whose first row names a sound file, or else nil.
func soundTable(titles, first []string) columns {
	file, transcript, ok := soundColumns(titles)
	if !ok || !soundFileName.MatchString(Clean(first[file])) {
		return nil
	}
	names := slices.Repeat(columns{skippedColumn}, len(titles))
	names[file], names[transcript] = sourceColumn, targetColumn
	return names
}
