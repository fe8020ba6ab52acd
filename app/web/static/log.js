// Follows a job's log. Its text is only ever added as text.
const PAUSE_MILLISECONDS = 1000;
const PAUSES_BETWEEN_FACTS = 5;
const log = document.getElementById("log");
const statusLine = document.getElementById("log-status");
const job = encodeURIComponent(log.dataset.job);

const pause = (times = 1) => new Promise((resume) => setTimeout(resume, times * PAUSE_MILLISECONDS));

function append(text) {
  const atTheEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 40;
  if (text) log.append(text);
  if (atTheEnd) log.scrollTop = log.scrollHeight;
}

async function refreshFacts(offset) {
  const response = await fetch(`/jobs/${job}?offset=${offset}`).catch(() => null);
  if (!response?.ok) return;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  document.getElementById("job-facts").replaceWith(page.getElementById("job-facts"));
}

async function follow(offset) {
  for (let round = 1; ; round++) {
    const response = await fetch(`/api/v1/jobs/${job}/log?offset=${offset}`).catch(() => null);
    if (response && response.status >= 400 && response.status < 500) return "The log is no longer open to you. Reload the page.";
    const page = response?.ok && (await response.json().catch(() => null));
    statusLine.textContent = page ? "Following…" : "The service does not answer. Trying again…";
    if (!page) {
      await pause(3);
      continue;
    }
    append(page.text);
    offset = page.next_offset;
    if (page.complete || round % PAUSES_BETWEEN_FACTS === 0) await refreshFacts(offset);
    if (page.complete) return "The log is complete.";
    if (!page.text) await pause();
  }
}

log.scrollTop = log.scrollHeight;
if (!("complete" in log.dataset)) {
  follow(Number(log.dataset.offset)).then(async (ending) => {
    statusLine.textContent = ending;
    await pause(3); // the result is judged a moment after the log ends
    await refreshFacts(Number.MAX_SAFE_INTEGER);
  });
}
