package identity

import (
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/drover-sh/drover"
)

const (
	// MaxTokenBytes is the size limit of a token. A larger one is rejected without being parsed.
	MaxTokenBytes = 8 << 10
	// Leeway is how far a token's times may be off.
	Leeway = 30 * time.Second

	issuer   = "drover"
	audience = "drover-api"
)

type claims struct {
	jwt.Claims
	Grants []drover.Grant `json:"grants"`
}

// Sign returns the JWT for a token's record.
func Sign(key ed25519.PrivateKey, token drover.Token) (string, error) {
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.EdDSA, Key: key}, new(jose.SignerOptions).WithType("JWT"))
	if err != nil {
		return "", err
	}
	created := jwt.NewNumericDate(token.CreatedAt)
	return jwt.Signed(signer).Claims(claims{Grants: token.Grants, Claims: jwt.Claims{
		ID: string(token.ID), Issuer: issuer, Audience: jwt.Audience{audience}, Subject: token.Holder,
		IssuedAt: created, NotBefore: created, Expiry: jwt.NewNumericDate(token.ExpiresAt),
	}}).Serialize()
}

// Verify returns the holder of a JWT, or a [Rejection]. Whether the token is
// still on record is for the caller to check.
func Verify(key ed25519.PublicKey, secret string, now time.Time) (Principal, error) {
	if len(secret) > MaxTokenBytes {
		return Principal{}, Oversized
	}
	token, err := jwt.ParseSigned(secret, []jose.SignatureAlgorithm{jose.EdDSA})
	if _, other := errors.AsType[*jose.ErrUnexpectedSignatureAlgorithm](err); other {
		return Principal{}, Algorithm
	} else if err != nil || !canonical(secret) {
		return Principal{}, Malformed
	}
	var c claims
	if token.Claims(key, &c) != nil {
		return Principal{}, Signature
	}
	if err := c.check(now); err != nil {
		return Principal{}, err
	}
	return Principal{Actor: drover.Actor("token:" + c.Subject), Token: drover.TokenID(c.ID), ExpiresAt: c.Expiry.Time(), Grants: c.Grants}, nil
}

// canonical reports whether a JWT has its one proper spelling. The spare bits of base64 would allow
// others.
func canonical(secret string) bool {
	for part := range strings.SplitSeq(secret, ".") {
		if data, err := base64.RawURLEncoding.DecodeString(part); err != nil || base64.RawURLEncoding.EncodeToString(data) != part {
			return false
		}
	}
	return true
}

func (c claims) check(now time.Time) error {
	switch err := c.ValidateWithLeeway(jwt.Expected{Issuer: issuer, AnyAudience: jwt.Audience{audience}, Time: now}, Leeway); {
	case errors.Is(err, jwt.ErrInvalidIssuer):
		return Issuer
	case errors.Is(err, jwt.ErrInvalidAudience):
		return Audience
	case errors.Is(err, jwt.ErrExpired):
		return Expired
	case errors.Is(err, jwt.ErrNotValidYet), errors.Is(err, jwt.ErrIssuedInTheFuture):
		return Early
	case err != nil, c.ID == "", c.Subject == "", c.Expiry == nil:
		return Malformed
	}
	return nil
}
