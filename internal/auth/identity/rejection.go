package identity

import "cmp"

// A Rejection is a check that a caller failed. Its value is the rule of the
// audit event, and nothing in it comes from the caller.
type Rejection string

// The reasons why a caller could not be identified.
const (
	Missing     Rejection = "token_missing"
	Oversized   Rejection = "token_oversized"
	Malformed   Rejection = "token_malformed"
	Algorithm   Rejection = "token_algorithm"
	Signature   Rejection = "token_signature"
	Issuer      Rejection = "token_issuer"
	Audience    Rejection = "token_audience"
	Expired     Rejection = "token_expired"
	Early       Rejection = "token_not_yet_valid"
	Revoked     Rejection = "token_revoked"
	Untraceable Rejection = "peer_untraceable"
)

// Error names the cause and the next step.
func (r Rejection) Error() string { return cmp.Or(sentences[r], sentences[Untraceable]) }

const renew = "; ask the daemon's owner for a new one."

var sentences = map[Rejection]string{
	Missing:     "This needs a token, as DROVER_TOKEN or in the header `Authorization: Bearer TOKEN`" + renew,
	Oversized:   "The token is larger than 8 KiB, so it is not drover's" + renew,
	Malformed:   "The token is not a whole JWT; send `Authorization: Bearer TOKEN` with all that was printed when it was made.",
	Algorithm:   "The token is not signed with EdDSA, so it is not drover's" + renew,
	Signature:   "The token was not signed by this daemon" + renew,
	Issuer:      "The token was not made for this API" + renew,
	Audience:    "The token was not made for this API" + renew,
	Expired:     "The token has expired" + renew,
	Early:       "The token is not valid yet; check the clock of the daemon's machine.",
	Revoked:     "The token was revoked, or is not on record" + renew,
	Untraceable: "The daemon cannot tell which process is calling; connect again from one that waits for the answer.",
}
