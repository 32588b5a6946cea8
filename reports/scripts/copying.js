// Buttons that copy a setting or a few lines of code.

/** `box` is as the macro `to_copy` writes it. */
function withCopyButton(box) {
  const [button, text] = [element("button.copy", "Copy"), box.lastElementChild];
  button.ariaLive = "polite";
  button.onblur = () => (button.textContent = "Copy");
  button.onclick = async () => {
    getSelection().selectAllChildren(text);
    try {
      await navigator.clipboard.writeText(text.textContent);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Selected"; // a page that is served without TLS has no clipboard
    }
  };
  box.prepend(button);
  return box;
}

document.querySelectorAll("pre.copied").forEach(withCopyButton);
