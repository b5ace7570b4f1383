"use strict";
// Finds claims as people type: by most of their words in any form, an account, an id or a post's address.

const ENOUGH = 0.4; // of a query's weight, that a claim must hold
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const wordsOf = (text) => folded(text).match(/[\p{L}\p{N}]+/gu) ?? [];

class ClaimFinder {
  /** `terms` lists the words that mean the same, and the words that say nothing. */
  constructor(claims, terms) {
    this.claims = claims;
    this.termOf = new Map(terms.same.flatMap((words) => words.map((word) => [folded(word), folded(words[0])])));
    this.empty = new Set(terms.empty.map(folded));
  }

  /** A text's words, without its mentions, links and empty words. */
  keywords(text) {
    return [...new Set(wordsOf(text.replace(/@\S+|https?:\/\/\S+/g, " ")))].filter((word) => !this.empty.has(word));
  }

  /** The matching claims, best first. Among near equals, the widest spread leads. */
  find(query) {
    const named = this.#named(query.trim());
    if (named.length) return named;
    const words = [...new Set(wordsOf(query))];
    const telling = words.filter((word) => !this.empty.has(word));
    const held = new Map(); // by text
    let total = 0;
    const holders = (telling.length ? telling : words).map((word) => this.#textsWith(word));
    const fewest = Math.min(...holders.map((texts) => texts.length || Infinity));
    for (const texts of holders) {
      // A word that no text holds may be mistyped, so it weighs no more than the rarest of the others.
      const weight = Math.log(1 + this.texts.length / ((texts.length || fewest) + 1));
      for (const text of texts) held.set(text, (held.get(text) ?? 0) + weight);
      total += weight;
    }
    const match = new Map(); // by claim
    for (const [{ claim, worth }, weight] of held) match.set(claim, Math.max(match.get(claim) ?? 0, (worth * weight) / total));
    const found = this.claims.filter((claim) => match.get(claim) >= ENOUGH);
    return sortedBy(found, (claim) => -match.get(claim) - 0.03 * Math.log1p(claim.posts));
  }

  #named(query) {
    if (/\s/.test(query)) return [];
    const last = /^https?:/.test(query) ? query.split(/[?#]|\/(?:photo|video)\/\d$/)[0].split("/").findLast(Boolean) : query;
    const isAccount = (post) => query[0] === "@" && folded(post.source ?? "").replace(/^@?/, "@") === folded(query);
    // A short number is more likely a toll than a post's id, unless no text holds it.
    const isId = last.length > 6 || !this.claims.some((claim) => wordsOf(claim.text).includes(folded(last)));
    const owners = this.claims.filter((claim) => isId && (claim.claim_id === last || claim.post_ids.includes(last)));
    const merged = !owners.length && successor(this.claims, last);
    if (merged) return [merged];
    return owners.length ? owners : this.claims.filter((claim) => claim.evidence.some((post) => isAccount(post) || (isId && post.post_id === last) || post.url === query));
  }

  /** A word that no text holds may be half typed, lack its spaces, or have another ending. */
  #textsWith(word) {
    this.#index();
    const whole = this.byTerm.get(this.termOf.get(word) ?? word);
    if (whole) return whole;
    const stems = [1, 2, 3].map((cut) => word.slice(0, -cut)).filter((stem) => stem.length > 3 && !/\d/.test(stem));
    return [word, ...stems].map((part) => this.texts.filter((text) => text.words.includes(part))).find((texts) => texts.length) ?? [];
  }

  #index() {
    if (this.texts) return;
    this.texts = this.claims.flatMap((claim) =>
      [
        [claim.text, 1],
        [claim.machine_text, 1],
        ...claim.evidence.flatMap((post) => [[post.text, post.role === "for" ? 0.8 : 0.5], [post.source, 0.5]]),
      ].flatMap(([text, worth]) => (text ? [{ claim, worth, words: folded(text).replace(/https?:\/\/\S+/g, " ") }] : [])),
    );
    this.byTerm = new Map();
    for (const text of this.texts) {
      for (const term of new Set(wordsOf(text.words).map((word) => this.termOf.get(word) ?? word))) {
        if (!this.byTerm.has(term)) this.byTerm.set(term, []);
        this.byTerm.get(term).push(text);
      }
    }
  }
}
