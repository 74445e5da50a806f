export const words = (text) => text.split(" ");

export const unique = (list) => list.filter((word, index) => list.indexOf(word) === index);
