package api

// SSO says where people sign in.
type SSO struct {
	LoginURL string `json:"loginUrl"`
}

// Redemption trades the code that a sign-in gave a program for a session.
type Redemption struct {
	Code     string `json:"code"`
	Verifier string `json:"verifier"`
}
