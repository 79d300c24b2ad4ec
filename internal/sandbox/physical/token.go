package physical

import (
	"crypto/sha256"
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

var tokenName = regexp.MustCompile(`(?s)^(num|hex|low|up)(\d+)(?:\..*)?$`)

// token returns random-looking text for a name such as "hex17" or "low10.root": an alphabet, a length
// and an optional label that tells two tokens of one resource apart.
//
// It is serial*stride+offset modulo the number of such texts. The stride shares no factor with that
// number, so two serials differ in every token until the texts run out.
func token(name string, serial uint64) (string, bool) {
	parts := tokenName.FindStringSubmatch(name)
	if parts == nil {
		return "", false
	}
	base := map[string]int{"num": 10, "hex": 16, "low": 36, "up": 36}[parts[1]]
	length, _ := strconv.Atoi(parts[2]) // The pattern admits only digits.
	texts := new(big.Int).Exp(big.NewInt(int64(base)), big.NewInt(int64(length)), nil)
	stride := new(big.Int).Exp(big.NewInt(7), big.NewInt(199), nil)
	offset := sha256.Sum256([]byte(name))

	n := new(big.Int).SetUint64(serial)
	text := n.Mul(n, stride).Add(n, new(big.Int).SetBytes(offset[:])).Mod(n, texts).Text(base)
	if parts[1] == "up" {
		text = strings.ToUpper(text)
	}
	return strings.Repeat("0", length-len(text)) + text, true
}
