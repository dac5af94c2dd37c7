package people

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"runtime"
	"time"

	"github.com/nigari-dev/nigari/adapters/runner/client"
	"github.com/nigari-dev/nigari/auth/sso"
)

// patience is as long as the server lets a sign-in take.
const patience = 10 * time.Minute

// browserCommand returns the program that opens an address, or nil if the person is not at this machine's screen.
func browserCommand(getenv func(string) string) []string {
	switch {
	case getenv("BROWSER") != "":
		return []string{getenv("BROWSER")}
	case getenv("SSH_CONNECTION") != "":
		return nil
	case runtime.GOOS == "darwin":
		return []string{"open"}
	case runtime.GOOS == "windows":
		return []string{"rundll32", "url.dll,FileProtocolHandler"}
	case getenv("DISPLAY") != "" || getenv("WAYLAND_DISPLAY") != "":
		return []string{"xdg-open"}
	}
	return nil
}

// codeFromBrowser waits on loopback for the browser to bring the code. Another program that
// catches the code lacks its verifier.
func (a commands) codeFromBrowser(ctx context.Context, c *client.Client, r sso.Request) (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", fmt.Errorf("%w; try --no-browser", err)
	}
	defer listener.Close()
	r.Port = listener.Addr().(*net.TCPAddr).Port
	address, err := c.LoginURL(ctx, r)
	if err != nil {
		return "", err
	}
	codes := make(chan string, 1)
	server := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: receiver(codes)}
	go func() { _ = server.Serve(listener) }() // it ends with Close
	defer server.Close()

	a.Err.Print("Sign in with your browser. If it does not open, go to:\n\n  " + address + "\n\n")
	words := browserCommand(a.Getenv)
	browser := exec.Command(words[0], append(words[1:], address)...)
	browser.Env = a.Process.Env
	if err := browser.Start(); err != nil {
		a.Warn("the browser did not start: " + err.Error())
	} else {
		go func() { _ = browser.Wait() }() // the browser is the person's, and may outlast this command
	}
	select {
	case code := <-codes:
		return code, nil
	case <-ctx.Done():
		return "", ctx.Err()
	case <-time.After(patience):
		return "", errors.New("nobody signed in within ten minutes")
	}
}

// receiver passes on the first code that it is sent, once the browser has its whole answer.
func receiver(codes chan<- string) http.HandlerFunc {
	const page = "You can close this tab, and return to the terminal.\n"
	return func(w http.ResponseWriter, r *http.Request) {
		code := r.URL.Query().Get("code")
		if code == "" { // as for an icon
			w.WriteHeader(http.StatusNoContent)
			return
		}
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		w.Header().Set("Content-Security-Policy", "default-src 'none'")
		w.Header().Set("Content-Length", fmt.Sprint(len(page)))
		fmt.Fprint(w, page)
		_ = http.NewResponseController(w).Flush() // the code is good even if the browser has gone
		select {
		case codes <- code:
		default:
		}
	}
}
