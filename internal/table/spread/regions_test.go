package spread

import "testing"

func TestOnlyWholeRegionsOfOneNodeMove(t *testing.T) {
	all := regions{{"", 1}, {"b", 1}, {"d", 2}, {"f", 2}}
	for s, want := range map[span]bool{
		{"", "b"}: true, {"", "d"}: true, {"d", ""}: true, {"f", ""}: true,
		{"a", "b"}: false, {"b", "c"}: false, {"b", "f"}: false, {"", ""}: false, {"b", "b"}: false,
	} {
		if all.whole(s) != want {
			t.Errorf("whole(%q) is not %v", s, want)
		}
	}
}
