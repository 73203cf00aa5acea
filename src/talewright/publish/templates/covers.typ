// The pages around the story.

#import "parts.typ": *

#let padding = 26 * unit
#let card-width = inner-width - 2 * padding
#let card-height = inner-height - 2 * padding

// Centred lines, as large as fits.
#let display(passages, largest, height, width: card-width) = {
  let body = lines(passages, width, side: center)
  let size = fitting-size(body, sizes(largest * unit, 7pt), width, height)
  if size != none { text(size, context block(width: width, body)) }
}

// Words too many for their place get pages of their own.
#let overflow(passages) = text(calc.max(9pt, 13 * unit), lines(passages, inner-width))

#let close-up(book, picture, width) = framed(
  picture,
  width,
  radius: 50%,
  stroke: if book.colouring { rule(book) } else { 6 * unit + white },
)

#let front-cover(book) = context {
  let gap = 20 * unit
  let title = {
    set text(weight: "bold", rgb(book.palette.lettering))
    set par(leading: 0.15em)
    display((book.title,), if upright { 68 } else { 58 }, card-height * if upright { 0.36 } else { 0.26 })
  }
  let author = if book.author != none { display((book.author,), 24, card-height * 0.12) }
  let words = (title, author).filter(part => part != none)
  let room = card-height - words.map(part => height-of(part, card-width) + gap).sum(default: 0pt)
  let picture = framed(
    book.cover,
    calc.min(card-width, room * picture-shape),
    stroke: if book.colouring { rule(book) } else { 6 * unit + white },
  )
  page(card(book, book.palette.cover, {
    set text(rgb(book.palette.lettering))
    stack(spacing: gap, heading(title), picture, author)
  }))
}

#let dedication-page(book) = context {
  let words = display(book.dedication, 26, card-height * 0.45, width: 0.8 * card-width)
  let picture = close-up(book, book.opening, calc.min(0.52 * card-height, 0.7 * card-width))
  page(if words == none {
    align(center, picture)
    overflow(book.dedication)
  } else {
    card(book, book.palette.tint, stack(spacing: 30 * unit, picture, text(rgb(book.palette.accent), words)))
  })
}

#let activity(book, prompt, ruled: false) = page({
  set text(26 * unit, rgb(book.palette.accent), lang: "en", dir: ltr)
  let frame = block(width: 100%, height: 100%, radius: corner, inset: padding, stroke: 1.5 * unit + text.fill, {
    if ruled { for _ in range(9) { v(1fr) + line(length: 100%, stroke: 0.5pt + gray) } }
  })
  grid(rows: (auto, 1fr), gutter: 14 * unit, align: center, prompt, frame)
})

// A folded sheet makes four pages. Those to spare go to the reader.
#let spare-pages(book) = {
  [#metadata(none) <last-printed>]
  context {
    let printed = query(<last-printed>).first().location().page()
    let spares = (
      activity(book, "Draw your favourite part."),
      activity(book, "What happens next?", ruled: true),
      activity(book, "Draw what happens next."),
    )
    spares.slice(0, calc.rem-euclid(-printed, 4)).join()
  }
}

#let back-cover(book) = context {
  let credits = display(book.credits, calc.max(11, 7.5pt / unit), card-height * 0.3)
  if credits == none { page(overflow(book.credits)) }
  if is-booklet { spare-pages(book) }
  page(card(book, book.palette.tint, pad(padding, {
    v(1fr)
    close-up(book, book.closing, calc.min(0.46 * card-height, 0.7 * card-width))
    v(18 * unit)
    text(weight: "bold", rgb(book.palette.accent), display((book.ending,), 44, card-height * 0.14))
    v(1fr)
    credits
    if is-booklet { text(7pt, job.folding_note) }
  })))
}
