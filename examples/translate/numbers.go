package main

import "strings"

var (
	englishSmall = strings.Fields(`zero one two three four five six seven eight nine ten
		eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen`)
	englishTens = strings.Fields("- - twenty thirty forty fifty sixty seventy eighty ninety")

	germanSmall = strings.Fields(`null ein zwei drei vier fünf sechs sieben acht neun zehn
		elf zwölf dreizehn vierzehn fünfzehn sechzehn siebzehn achtzehn neunzehn`)
	germanTens = strings.Fields("- - zwanzig dreißig vierzig fünfzig sechzig siebzig achtzig neunzig")
)

// english spells a number from 0 to 999,999: 121 is "one hundred twenty one".
func english(n int) string {
	switch {
	case n >= 1000:
		return english(n/1000) + " thousand" + rest(n%1000, english)
	case n >= 100:
		return english(n/100) + " hundred" + rest(n%100, english)
	case n >= 20:
		return englishTens[n/10] + rest(n%10, english)
	}
	return englishSmall[n]
}

// german spells a number from 0 to 999,999, with spaces between the parts that German writes as
// one word: 121 is "ein hundert ein und zwanzig". The ones come before the tens, so a model has
// to reorder, and a final "ein" becomes "eins", so it has to look at the context.
func german(n int) string {
	if n%100 == 1 {
		return germanStem(n) + "s"
	}
	return germanStem(n)
}

func germanStem(n int) string {
	switch {
	case n >= 1000:
		return germanStem(n/1000) + " tausend" + rest(n%1000, germanStem)
	case n >= 100:
		return germanStem(n/100) + " hundert" + rest(n%100, germanStem)
	case n >= 20 && n%10 != 0:
		return germanSmall[n%10] + " und " + germanTens[n/10]
	case n >= 20:
		return germanTens[n/10]
	}
	return germanSmall[n]
}

// rest spells what follows a thousand, a hundred or a ten, where zero is silent.
func rest(n int, spell func(int) string) string {
	if n == 0 {
		return ""
	}
	return " " + spell(n)
}
