// The story's pages: one size of type for the book, and each picture as large as its words leave room for.

#import "parts.typ": *
#import "words.typ": *

#let gap = 19 * unit
#let number-height = 30 * unit
#let body-height = inner-height - number-height
#let column = inner-width * if upright { 0.86 } else { 0.9 }
#let full-picture = inner-width / picture-shape

// The height left for words under a picture that takes this share of the page.
#let room(share) = body-height - calc.min(full-picture, share * body-height) - gap

// The size for the reader's age, or less if that would squeeze the pictures on over a quarter of the pages.
#let usual-size(book) = {
  // An upright page has room to spare under its picture.
  let largest = book.type_size * unit * if upright { 1.25 } else { 1 }
  let choices = sizes(largest, calc.max(smallest-type, 0.7 * book.type_size * unit))
  let fitting = book.pages.map(story-page => {
    let size = fitting-size(story-page.lines, choices, column, room(0.68) - gap)
    if size == none { choices.last() } else { size }
  })
  fitting.sorted().at(calc.quo(fitting.len(), 4))
}

#let page-number(book, number) = place(bottom + center, dy: -margin - if upright { 8 * unit } else { 0pt }, {
  set text(calc.max(8pt, 13 * unit), rgb(book.palette.accent), weight: "bold")
  str(number)
})

#let picture-page(book, story-page, size) = {
  let words = text(size, even-lines(story-page.lines, column))
  let spare = body-height - gap - height-of(words, column)
  if upright {
    let picture = scene(story-page.picture, inner-width, calc.max(full-picture, spare - 3 * gap), stroke: rule(book))
    card(book, book.palette.tint, grid(rows: (auto, gap, 1fr, number-height), picture, none, words, none))
  } else {
    let picture = scene(story-page.picture, inner-width, spare, stroke: rule(book))
    block(width: 100%, height: body-height, align(center + horizon, stack(spacing: gap, picture, words)))
  }
}

// Too many words for one page: they start under the picture and run on.
#let running-pages(book, story-page) = {
  let count = if upright { 1 } else { 2 }
  let width = (inner-width - (count - 1) * 2 * gap) / count
  let height = calc.min(full-picture, 0.7 * body-height)
  let words = lines(story-page.lines, width)
  // Of the readable sizes, take the one that leaves least of the last page empty.
  let emptiness(size) = {
    let pages = (height-of(text(size, words), width) / count + height + gap) / body-height
    1 - calc.fract(pages * 1.04) // Lines do not fill a column exactly.
  }
  let choices = sizes(1.4 * smallest-type, smallest-type)
  let size = if many-pages(story-page.lines) { choices.at(-2) } else { choices.sorted(key: emptiness).first() }
  align(center, block(below: gap, scene(story-page.picture, inner-width, height, stroke: rule(book))))
  text(size, dir: direction(book), columns(count, gutter: 2 * gap, words))
}

#let story-pages(book) = context {
  let usual = usual-size(book)
  for (number, story-page) in book.pages.enumerate(start: 1) {
    let size = fitting-size(story-page.lines, sizes(usual, smallest-type), column, room(0.5))
    set page(foreground: page-number(book, number))
    if size == none {
      page(margin: (rest: margin, bottom: margin + number-height), running-pages(book, story-page))
    } else {
      page(picture-page(book, story-page, size))
    }
  }
}
