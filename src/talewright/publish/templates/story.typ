// The story's pages: one size of type for the book, and each picture as large as its words leave room for.

#import "parts.typ": *

#let gap = 16 * unit
#let number-height = 30 * unit
#let body-height = inner-height - number-height
#let column = inner-width * if upright { 0.86 } else { 0.9 }
#let full-picture = inner-width / picture-shape
#let smallest-type = calc.max(9pt, 13 * unit)

// The height left for words under a picture that takes this share of the page.
#let room(share) = body-height - calc.min(full-picture, share * body-height) - gap

// The size for the reader's age, or less if that would squeeze the pictures on over a quarter of the pages.
#let usual-size(book) = {
  // An upright page has room to spare under its picture.
  let largest = book.type_size * unit * if upright { 1.35 } else { 1 }
  let choices = sizes(largest, calc.max(smallest-type, 0.7 * book.type_size * unit))
  let fitting = book.pages.map(leaf => {
    let size = fitting-size(lines(leaf.lines, column), choices, column, room(0.68) - gap)
    if size == none { choices.last() } else { size }
  })
  fitting.sorted().at(calc.quo(fitting.len(), 4))
}

#let page-number(book, number) = place(bottom + center, dy: -margin - if upright { 8 * unit } else { 0pt }, {
  set text(calc.max(8pt, 13 * unit), rgb(book.palette.accent), weight: "bold")
  str(number)
})

#let picture-page(book, leaf, size) = {
  let words = text(size, lines(leaf.lines, column))
  let height = calc.min(full-picture, body-height - gap - height-of(words, column))
  let picture = framed(leaf.picture, height * picture-shape, stroke: rule(book))
  let words = block(width: snug(words, column), words)
  if upright {
    let sheet = grid(rows: (auto, 1fr, number-height), picture, words, none)
    card(book, book.palette.tint, sheet)
  } else {
    block(width: 100%, height: body-height, align(center + horizon, stack(spacing: gap, picture, words)))
  }
}

// Too many words for one page: they start under the picture and run on.
#let running-pages(book, leaf, size) = {
  let count = if upright { 1 } else { 2 }
  let width = (inner-width - (count - 1) * 2 * gap) / count
  let height = calc.min(full-picture, 0.7 * body-height)
  align(center, block(below: gap, framed(leaf.picture, height * picture-shape, stroke: rule(book))))
  set text(size, lang: language(book), dir: direction(book))
  columns(count, gutter: 2 * gap, lines(leaf.lines, width))
}

#let story-pages(book) = context {
  let usual = usual-size(book)
  for (number, leaf) in book.pages.enumerate(start: 1) {
    let size = fitting-size(lines(leaf.lines, column), sizes(usual, smallest-type), column, room(0.5))
    set page(foreground: page-number(book, number))
    if size == none {
      page(margin: (rest: margin, bottom: margin + number-height), running-pages(book, leaf, calc.min(usual, 1.15 * smallest-type)))
    } else {
      page(picture-page(book, leaf, size))
    }
  }
}
