// Package page holds the web page: the files that the service sends, and the one file that a drawing is saved as.
// The page is plain modules, with no build step and nothing from elsewhere.
package page

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"io/fs"
	"regexp"

	"github.com/weir/weir/internal/prose"
)

//go:embed web/*.html web/*.css web/*.js web/*.svg
var web embed.FS

// Policy is the Content-Security-Policy of the served page.
const Policy = "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// Files are those of the served page, which begins at index.html.
func Files() fs.FS {
	files, _ := fs.Sub(web, "web") // the name is valid
	return files
}

// DrawingStart is how every [Drawing] begins.
const DrawingStart = "<!doctype html>\n<!-- A drawing by Weir. -->\n"

// Drawing returns a page that needs no other file. Its view is "plan" for a plan's JSON, or "tune" for a report of weir tune's.
func Drawing(view, title string, data any) ([]byte, error) {
	payload, err := json.Marshal(map[string]any{"view": view, "data": data}) // which escapes every <
	if err != nil {
		return nil, err
	}
	var script bytes.Buffer
	if err := bundle(&script, "drawing.js", map[string]bool{}); err != nil {
		return nil, err
	}
	text, _ := head(DrawingStart, title, "plan.css", script.Bytes())
	return fmt.Appendf(text, `<noscript>This drawing needs JavaScript.</noscript>
<script type="application/json" id="payload">%s</script>
<script type="module">%s</script>
</html>
`, payload, &script), nil
}

// head begins a page that needs no other file. Its policy allows only its own style, and the script if it has one.
func head(start, title, sheet string, script []byte) (text []byte, policy string) {
	var style []byte
	for _, name := range []string{"base.css", sheet} {
		rules, _ := fs.ReadFile(Files(), name) // it is embedded
		style = append(style, rules...)
	}
	if policy = "default-src 'none'; style-src " + digest(style); script != nil {
		policy += "; script-src " + digest(script)
	}
	return fmt.Appendf([]byte(start), `<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="%s">
<title>%s · Weir</title>
<style>%s</style>
`, policy, escape(title), style), policy
}

func escape(text string) string { return html.EscapeString(prose.Printable(text)) }

// digest is how a Content-Security-Policy allows one style or script.
func digest(text []byte) string {
	sum := sha256.Sum256(text)
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// bundle writes a module after those that it imports. They all share one scope, so their top-level names must differ.
func bundle(out *bytes.Buffer, name string, done map[string]bool) error {
	if done[name] {
		return nil
	}
	done[name] = true
	text, err := fs.ReadFile(Files(), name)
	imports := regexp.MustCompile(`(?m)^import \{[^}]*\} from "\./(.+)";$`)
	for _, imported := range imports.FindAllSubmatch(text, -1) {
		if err == nil {
			err = bundle(out, string(imported[1]), done)
		}
	}
	out.Write(imports.ReplaceAll(bytes.ReplaceAll(text, []byte("\r"), nil), nil))
	return err
}
